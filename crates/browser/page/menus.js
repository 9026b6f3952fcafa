// Works the drop-downs that a script listens to or reads.

/** @param {Element | null} field */
function tellOfChange(field) {
  for (const type of ["input", "change"]) field?.dispatchEvent(new Event(type, { bubbles: true }));
}

/** @param {Dom} dom @param {Clock} clock @param {Listeners} listeners @param {(button: Element) => boolean} isScriptedButton */
function findMenus(dom, clock, listeners, isScriptedButton) {
  /** In milliseconds, for which a script may wait for further choices. */
  const LONGEST_DELAY = 1000;
  /** Twenty years by twelve months. More are rather a search's filters. */
  const MOST_COMBINATIONS = 240;
  /** @type {WeakMap<HTMLSelectElement, string>} The choices that each had at first. */
  const firstChoices = new WeakMap();
  /** @type {WeakMap<HTMLSelectElement, Set<string>>} By the second of a pair. */
  const combined = new WeakMap();
  /** Since the last listing. A choice that a click has made may not have been sent off. */
  let hasChosen = false;

  const isInFormToFill = (/** @type {any} */ field) =>
    field.form && partOf(field.form, field).querySelector(TYPED);

  /** The scripted button that follows it, or its row of drop-downs. In a form with text fields, that would send them. @param {any} menu */
  function goButtonOf(menu) {
    const next = isInFormToFill(menu) ? undefined : nextAfter(menu, `${BUTTONS},${TYPED}`);
    return next?.matches(BUTTONS) && isScriptedButton(next) ? next : undefined;
  }

  /** A script hears of a choice in it, and it is no part of a form to fill in. @param {any} field */
  function isScripted(field) {
    if (field.disabled || isInFormToFill(field)) return false;
    const isInput = field.localName === "input";
    if (isInput && [field, ...field.labels].some((each) => listeners.hears(each, ["click"]))) return true;
    for (let at = /** @type {any} */ (field); at; at = at.parentNode ?? at.host ?? at.defaultView) {
      if (listeners.hears(at, ["change", "input"])) return true;
    }
    return !isInput && goButtonOf(field) !== undefined;
  }

  /** @param {HTMLSelectElement} menu */
  const choicesIn = (menu) => [...menu.options].filter((each) => !each.disabled && each.value);

  /** It is not filled anew for each choice in another. @param {HTMLSelectElement} menu */
  function isFixed(menu) {
    const choices = `${choicesIn(menu).map((each) => each.value)}`;
    if (!firstChoices.has(menu)) firstChoices.set(menu, choices);
    return firstChoices.get(menu) === choices;
  }

  const activity = () => clock.counts.requests + clock.counts.sightings;

  /** @param {HTMLOptionElement[]} options One of each drop-down. */
  function choose(options) {
    const changed = options.filter((each) => !each.selected);
    for (const option of changed) /** @type {any} */ (option.closest("select")).selectedIndex = option.index;
    for (const option of changed) tellOfChange(option.closest("select"));
    const menu = options[0].closest("select") ?? options[0];
    const [go, before] = [goButtonOf(menu), activity()];
    // One further off may have another use, so it is only clicked if the choice has asked for nothing.
    if (go?.parentElement === menu.parentElement) click(go);
    else if (go) setTimeout(() => activity() === before && click(go), LONGEST_DELAY);
    dom.tally.offers++;
    hasChosen = true;
  }

  /**
   * Two that stand together may choose one thing, as a year and a month do. Each turn makes a further combination.
   * @param {HTMLSelectElement} first @param {HTMLSelectElement} second @returns {Move[]}
   */
  function combinations(first, second) {
    const [rows, columns] = [first, second].map(choicesIn);
    const areNear = surroundingsOf(first).some((around) => around.contains(second));
    if (!areNear || rows.length * columns.length > MOST_COMBINATIONS) return [];
    const made = combined.get(second) ?? new Set();
    combined.set(second, hasChosen ? made.add(`${first.value} ${second.value}`) : made);
    const all = rows.flatMap((row) => columns.map((column) => [row, column]));
    // From the end, where the single choices come last.
    const next = all.findLast(([row, column]) => !made.has(`${row.value} ${column.value}`));
    return next ? [{ element: second, way: "combination", turns: true, make: () => choose(next) }] : [];
  }

  return {
    isScripted,

    /** @returns {Move[]} */
    moves() {
      const menus = /** @type {HTMLSelectElement[]} */ (dom.elements("select")).filter(isScripted);
      const fixed = menus.filter(isFixed);
      // A choice in one may refill those after it, so these have their turn first.
      const open = menus.toReversed().flatMap((menu) => choicesIn(menu).filter((each) => !each.selected));
      const all = [
        ...open.map((element) => ({ element, way: "", make: () => choose([element]) })),
        ...fixed.slice(1).flatMap((menu, index) => combinations(fixed[index], menu)),
      ];
      hasChosen = false;
      return all;
    },
  };
}
