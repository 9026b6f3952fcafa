// Finds what can be clicked, by listeners, roles and cursor, and clicks it. The driver chooses which.

/**
 * @typedef {object} Control Its hashes outlast the element, which frameworks rebuild at will.
 * @property {number} group Shared by controls that are built alike.
 * @property {number} shape Shared by those of them that have the same attributes, and the same kinds of thing to unfold.
 * @property {number} label Its words, without digits.
 * @property {number} name Tells it from the rest of its group.
 * @property {number} own Its group, its text and its data, wherever it stands.
 * @property {number} key Its name and its surroundings, such as the row that it is in.
 * @property {number} [row] Shared by the few that stand side by side.
 * @property {number} set Shared by those of its group that stand in one element and choose the same thing.
 * @property {number} [number] What it shows, if that is all.
 * @property {boolean} fresh Its element was not in the last listing.
 * @property {boolean} restless It stands in a part of the page that changes by itself.
 * @property {boolean} arrow It shows one that points on.
 * @property {boolean} link It has an address, which is collected without a click.
 * @property {boolean} visible
 * @property {boolean} navigation It stands in a menu, a header or a footer.
 * @property {boolean} modal It is on show in a dialog that covers the page.
 * @property {boolean} closer It is made to close that.
 * @property {boolean} [door] It is on show in a dialog or on a page with few links, and so may be a gate's.
 * @property {boolean} [alone] The page has nothing else to offer.
 * @property {boolean} [dialog] It stands in one.
 * @property {boolean} [gate] That asks for a consent or an age.
 * @property {boolean} [locale] It would be a door, but only offers a language or a region.
 */

/**
 * @typedef {object} Move Something that a reader can do.
 * @property {Element} element
 * @property {string} way Empty for a click or a choice.
 * @property {boolean} [turns] It moves on from whatever the element shows, whose text is thus no part of its name.
 * @property {string} [text] What stands for it, if the element has several.
 * @property {() => unknown} make
 */

/** @param {Dom} dom @param {Listeners} register @param {(button: Element) => boolean} mayPage @param {Clock} clock */
function findControls(dom, register, mayPage, clock) {
  const ROLES = "button link tab menuitem option treeitem switch".split(" ").map((role) => `[role=${role}]`);
  const INTERACTIVE = `${ROLES},a,button,[type=button],[aria-expanded],[aria-controls],[popovertarget],[commandfor],[tabindex="0"]`;
  const FIELDS = "input:not([type=button],[type=submit],[type=image],[type=hidden]),select,textarea";
  const CLICKED_FIELDS =
    "button,select,input:is([type=checkbox],[type=radio],[type=submit],[type=image],[type=reset],[type=file],[type=color])";
  /** Entering one often loads its code and its index. */
  const SEARCH =
    "input:is([type=search],[role=searchbox],[class*=search i]):not([type=hidden],[type=submit],[type=image],[type=checkbox])";
  /** Entering one that listens may bring up a calendar. */
  const PICKERS =
    "input:is(:not([type]),[type=text]):is([readonly],[class*=date i],[class*=picker i]):not(form[method=post i] *)";
  const UNTOUCHED = `html,body,form,option,video,audio,[type=reset],${FIELDS}`;
  const DISABLED = ":disabled,[aria-disabled=true]";
  const NAVIGATION = "nav,header,footer,[role=navigation],[role=banner],[role=menubar]";
  const TABLES = "table,[role=table],[role=grid],[role=treegrid]";
  const CELLS = "td,[role=cell],[role=gridcell]";
  const LONGEST_BAR = 6;
  const STATE_CLASS = /active|current|selected|open|show|expanded|collapsed|hover|focus|odd|even/;
  /** @type {WeakMap<Element, {pointer: boolean, hasData: boolean}>} */
  const traits = new WeakMap();
  /** @type {Move[]} */
  let listed = [];
  /** @type {Set<Element>} The elements of the last listing. */
  let described = new Set();
  /** @type {Set<Element>} Those that had a listener of their own at the last listing. */
  const listeners = new Set();
  /** @type {Set<Element | null>} Those from which a click then reached one. */
  const heard = new Set();
  /** @type {WeakSet<EventTarget>} Every element is asked, so these two spare a look for each type. */
  const pressed = new WeakSet();
  /** @type {WeakSet<EventTarget>} */
  const hovered = new WeakSet();
  const dialogs = watchDialogs(dom);
  const delegates = watchDelegates(dom);
  const patchesOn = findCharts(clock);
  const shapeOf = findShapes();
  /** @type {Element[]} What is never worked, as of the last listing. */
  let shunned = [];
  const isShunned = (/** @type {Element} */ element) => shunned.some((holder) => holder.contains(element));
  const isScriptedButton = (/** @type {Element} */ button) =>
    (heard.has(button) || button.matches("[href^=javascript]") || isLeftToScript(button)) &&
    !worksForm(button) &&
    !isShunned(button);
  const menus = findMenus(dom, clock, register, isScriptedButton);
  const gestures = findGestures(dom, register, menus.isScripted);

  register.follow([...PRESSES, "dblclick"], (target, listener) => {
    pressed.add(target);
    delegates.study(listener);
    dom.tally.offers++;
  });
  register.follow(HOVERS, (target) => hovered.add(target));

  /** Solid and Svelte keep delegated handlers in properties of their own. @param {any} target */
  const listens = (target) =>
    pressed.has(target) ||
    target.$$click ||
    target.__click ||
    target.onclick ||
    target.onmousedown ||
    target.onmouseup ||
    target.onpointerdown ||
    target.ondblclick ||
    target.onmouseover ||
    target.onmouseenter;

  /** @param {Element} element @returns {Element | null} */
  const parentOf = (element) =>
    element.parentElement ?? /** @type {any} */ (element.parentNode)?.host ?? null;

  /** What is dear to find out is looked up once. @param {Element} element */
  function traitsOf(element) {
    let known = traits.get(element);
    if (!known) {
      const hasData = element.getAttributeNames().some((name) => /^data-(?!v-)/.test(name));
      known = { pointer: /^(pointer|zoom-in)$/.test(getComputedStyle(element).cursor), hasData };
      traits.set(element, known);
    }
    return known;
  }

  /** @param {Element} element */
  function isLink(element) {
    const href = /^(a|area)$/.test(element.localName) ? element.getAttribute("href") : null;
    return href !== null && !/^\s*(#|javascript:|$)/i.test(href);
  }

  /** A click on it, or on something inside it, would fill in or send a form. @param {Element} element */
  function worksForm(element) {
    // A label may hold a whole calendar or menu, and a click there only enters its text field.
    const labelled = element.closest("label")?.control;
    if (labelled?.matches(CLICKED_FIELDS) || element.closest("select,[contenteditable=true]")) return true;
    const button = /** @type {HTMLButtonElement | null} */ (element.closest("button,input"));
    if (!button?.form || button.type === "button" || holdsSettings(button.form)) return false;
    return !listens(button) || partOf(button.form, button).querySelector(FIELDS) !== null;
  }

  /** Whether it is the button of a form that only a script takes note of. @param {any} element */
  const isLeftToScript = ({ form, type }) =>
    (type === "submit" || type === "button") &&
    form &&
    register.hears(form, ["submit"]) &&
    holdsSettings(form);

  /** Something besides its address suggests that a script works this link. @param {Element} link */
  const isMarked = (link) =>
    listens(link) ||
    link.getAttributeNames().some((name) => /^(aria-(controls|expanded)|data-(?!v-))/.test(name)) ||
    /^(button|tab|menuitem)$/.test(link.role ?? "") ||
    delegates.picks(link);

  /** It leads to a part of this page that is on show. @param {Element} element */
  function isJump(element) {
    const href = element.localName === "a" ? element.getAttribute("href") : null;
    const name = href?.[0] === "#" ? href.slice(1) : "";
    const target = name ? (document.getElementById(name) ?? document.anchors.namedItem(name)) : null;
    return target?.checkVisibility({ visibilityProperty: true }) ?? false;
  }

  /** One cell stands for each row of a table that listens, and no cursor need show it. @param {Element} element */
  function standsForRow(element) {
    if (!element.matches(CELLS)) return false;
    const [table, row] = [element.closest(TABLES), element.parentElement];
    if (!table || !row || !listeners.has(table) || listeners.has(row)) return false;
    const cells = row.querySelectorAll(`:scope > :is(${CELLS})`);
    return cells[cells.length >> 1] === element;
  }

  /** @param {Element} drawing */
  function isListening(drawing) {
    const holders = [drawing, drawing.parentElement, drawing.parentElement?.parentElement];
    return holders.some((each) => each && each !== document.body && listeners.has(each));
  }

  /** A map's region or a chart's bar, which a script finds by the event's target or its position. @param {Element} element */
  function isInListeningDrawing(element) {
    const drawing = element instanceof SVGGeometryElement ? element.ownerSVGElement : null;
    if (!drawing || !isStage(drawing.getBoundingClientRect())) return false;
    return (
      isListening(drawing) &&
      !element.closest("a,button,defs,clipPath") &&
      getComputedStyle(element).fill !== "none"
    );
  }

  /** @param {Element} element @param {boolean} delegated @param {Set<Element>} wanted */
  function isControl(element, delegated, wanted) {
    if (listeners.has(element) || (hovered.has(element) && isLink(element))) return true;
    const tag = element.localName;
    if (tag === "label") return false;
    if (tag === "summary" || (tag === "button" && isLeftToScript(element))) return true;
    const href = tag === "a" || tag === "area" ? element.getAttribute("href") : null;
    if (href !== null) {
      if (/^\s*javascript:/i.test(href)) return true;
      const followsFragment = () => register.hears(window, ["hashchange", "popstate"]) || clock.polls();
      if (href.length > 1 && href[0] === "#" && followsFragment() && !isJump(element)) return true;
      if (!delegated) return false;
      // A lightbox shows another site's film within the page.
      const isOwn = /** @type {HTMLAnchorElement} */ (element).origin === location.origin;
      return (isOwn && !isJump(element)) || isMarked(element);
    }
    if (!delegated) return element.matches("[popovertarget],[commandfor]");
    // Old pages mark the targets of their links with <a name>.
    if (tag === "a" && element.hasAttribute("name") && !traitsOf(element).pointer) return false;
    if (wanted.has(element) || standsForRow(element) || isInListeningDrawing(element)) return true;
    const { pointer, hasData } = traitsOf(element);
    const parent = parentOf(element);
    if (!parent) return false;
    const isItem = listeners.has(parent) && parent !== document.body && parent.childElementCount > 1;
    // Where the cursor is inherited, it is mostly a card that listens as a whole.
    const suggestive =
      (pointer && !traitsOf(parent).pointer) ||
      (isItem && (!pointer || tag === "li")) ||
      (hasData && element.childElementCount < 3);
    return suggestive && !parent.closest("a,button,svg");
  }

  /** @param {Element | null} element */
  function build(element) {
    const classes = [...(element?.classList ?? [])].filter((name) => !STATE_CLASS.test(name));
    return `${element?.localName}.${classes.join(".")}`.replace(/\d+/g, "");
  }

  /** @param {Element} element */
  function groupOf(element) {
    const [parent, link] = [build(parentOf(element)), isLink(element)];
    // Ordinary links are alike whatever kind of element they stand in.
    const setting = link && !isMarked(element) ? parent.slice(parent.indexOf(".")) : parent;
    return `${setting}>${build(element)} ${link}`;
  }

  /**
   * Controls that hold others and have no like, such as an app's root. They stay the same whatever they show.
   * @param {Element[]} elements @param {string[]} groups
   */
  function loneWrappers(elements, groups) {
    /** @type {Set<Element>} */
    const holders = new Set();
    for (const element of elements) {
      for (let up = parentOf(element); up && !holders.has(up); up = parentOf(up)) holders.add(up);
    }
    const alike = Map.groupBy(elements, (_, index) => groups[index]);
    return new Set(
      [...alike.values()].flatMap((all) => (all.length === 1 && holders.has(all[0]) ? all : [])),
    );
  }

  /** An image map's area has no box of its own. @param {Element} element */
  function pictureOf(element) {
    const name = element.localName === "area" && element.closest("map")?.name;
    return name ? document.querySelector(`img[usemap="#${CSS.escape(name)}"]`) : null;
  }

  /** @param {Element} element */
  const holderOf = ({ parentElement: parent }) =>
    parent?.childElementCount === 1 ? parent.parentElement : parent;

  /** What it stands in with a pager's other buttons, if it can be one. @param {Move} move */
  function barOf({ element, way }) {
    const isNumber = element.childElementCount < 2 && /^\s*\d+\s*$/.test(element.textContent ?? "");
    return way || isNumber || element.localName === "option" ? null : holderOf(element);
  }

  /** What it chooses, by its handler or its first data attribute. @param {Element} element */
  const subjectOf = (element) =>
    element.getAttribute("onclick")?.match(/^[^(=]*/)?.[0] ??
    element.getAttributeNames().find((name) => name.startsWith("data-"));

  /**
   * @param {Move[]} moves @param {ReturnType<typeof findDoors>} doors @param {Element | undefined} topmost The open dialog.
   * @returns {Control[]}
   */
  function describe(moves, { standingOf }, topmost) {
    const elements = moves.map((each) => each.element);
    const [earlier, restless] = [described, dom.restless.parts()];
    described = new Set(elements);
    const { placeOf, numberAmong } = findPlaces(parentOf);
    /** @type {Map<Element, string>} */
    const texts = new Map();
    const textOf = (/** @type {Element} */ element) => {
      if (!texts.has(element)) {
        const whole = restless.hold(element) ? element.textContent : restless.steadyTextOf(element);
        texts.set(element, (whole ?? "").trim().slice(0, 120));
      }
      return texts.get(element) ?? "";
    };
    /** @type {Map<string, number>} */
    const twins = new Map();
    const groups = moves.map(({ element, way }) => groupOf(element) + way);
    const wrappers = loneWrappers(elements, groups);
    const holders = elements.map(holderOf);
    const held = [...Map.groupBy(groups, (_, index) => holders[index])];
    const groupsIn = new Map(held.map(([holder, all]) => [holder, Map.groupBy(all, (group) => group)]));
    const bars = moves.map(barOf);
    const members = Map.groupBy(bars, (bar) => bar);
    return elements.map((element, index) => {
      const [group, link] = [groups[index], isLink(element)];
      const isWrapper = wrappers.has(element) || moves[index].turns;
      const shown = (element.matches(FIELDS) && element.closest("label")) || element;
      const text = moves[index].text ?? (isWrapper ? "" : textOf(shown));
      const menu = element.closest("select");
      const words = (text || (element.getAttribute("aria-label") ?? "")).replace(/\d+/g, "");
      const holder = holders[index];
      // Then it is a row's, and the other rows' are its set.
      const isAlone = groupsIn.get(holder)?.get(group)?.length === 1;
      const sort = `${group} ${placeOf(holder)}`;
      const label = menu ? `${numberAmong(`${sort} ${menu.name}`, menu)} ${words}` : words;
      const ordinal = element instanceof HTMLOptionElement ? element.index : (twins.get(sort + label) ?? 0);
      twins.set(sort + label, ordinal + 1);
      let around = isWrapper ? null : parentOf(element);
      while (around && textOf(around) === text) around = parentOf(around);
      const name = `${sort} ${label} ${ordinal}`;
      // Frameworks make ids anew with each drawing.
      const data = [...element.attributes].filter(
        (each) => /^(href|value|onclick|data-.*)$/.test(each.name) || (each.name === "id" && !text),
      );
      const own = `${group} ${text} ${data.map((each) => each.value)}`;
      const key = `${name} ${own} ${around ? textOf(around) : ""}`;
      const visible = (menu ?? pictureOf(element) ?? element).checkVisibility({ visibilityProperty: true });
      const navigation = element.closest(NAVIGATION) !== null && !element.closest("article,main");
      const inBar = (bars[index] && members.get(bars[index])?.length) || 0;
      const row = inBar > 1 && inBar <= LONGEST_BAR ? hash(build(bars[index])) : undefined;
      const hashes = { row, group: hash(group), label: hash(label), name: hash(name), key: hash(key) };
      const mayBeDoor =
        visible && (!link || listeners.has(element)) && !moves[index].way && element.localName !== "option";
      const isInTopmost = element === document.body || (topmost?.contains(element) ?? false);
      const modal = visible && topmost !== undefined && isInTopmost;
      const closes = moves[index].way
        ? moves[index].way === "escape"
        : element === topmost || element.matches(CLOSERS);
      const closer = modal && closes;
      const number = !moves[index].way && /^\d{1,6}$/.test(text) ? Number(text) : undefined;
      const arrow = /[»›→>]$/.test(text) && text.length < 20;
      return {
        ...hashes,
        own: hash(own),
        shape: shapeOf(element, isAlone ? holder : null, link),
        set: hash(
          numberAmong(
            `${sort} ${subjectOf(element)}`,
            menu ?? (isAlone ? holder && parentOf(holder) : holder),
          ),
        ),
        fresh: !earlier.has(element),
        restless: restless.hold(element),
        number,
        arrow,
        link,
        visible,
        navigation,
        modal,
        closer,
        ...(mayBeDoor ? standingOf(element) : menu && { locale: offersLocale(element) }),
      };
    });
  }

  /** @param {Element} element @param {Element[]} boxes To tick first. The page may take a moment to enable it then. */
  function work(element, boxes) {
    const finish = () => click(element, register.hears(element, ["dblclick"]));
    for (const box of boxes) if (!box.matches(TICKED)) click(box);
    if (boxes.length > 0) setTimeout(finish, 100);
    else finish();
  }

  /** @param {Element} field */
  function enter(field) {
    press(field);
    for (const type of ["focus", "focusin"])
      field.dispatchEvent(new FocusEvent(type, { bubbles: type !== "focus" }));
  }

  return {
    /** @param {boolean} hasClicked */
    list(hasClicked) {
      const all = dom.elements();
      const everywhere = listens(window) || listens(document);
      delegates.studyAt(document);
      /** @param {Element} element */
      const isHeardAbove = (element) => {
        const parent = element.parentElement;
        return parent
          ? heard.has(parent)
          : heard.has(parentOf(element)) || pressed.has(element.getRootNode());
      };
      listeners.clear();
      heard.clear();
      for (const element of all) {
        const own = listens(element);
        if (own) {
          listeners.add(element);
          delegates.studyAt(element);
        }
        if (own || everywhere || isHeardAbove(element)) heard.add(element);
      }
      const wanted = delegates.pressed(INTERACTIVE);
      const topmost = dialogs.topmost(hasClicked);
      const doors = findDoors(parentOf, dialogs.barrier);
      const isEnabled = (/** @type {Element} */ each) =>
        !each.matches(DISABLED) || doors.boxesBefore(each).length > 0;
      const isFree = (/** @type {Element} */ each) =>
        !each.matches(UNTOUCHED) && isEnabled(each) && !worksForm(each);
      const clicked = all.filter(
        (each) =>
          (isControl(each, heard.has(each), wanted) && isFree(each)) || (mayPage(each) && isEnabled(each)),
      );
      // A click would dismiss what a stay on it brings up.
      const sought = delegates.hovered();
      const isPointedAt = (/** @type {Element} */ each) =>
        sought.has(each) ||
        (listeners.has(each)
          ? isLink(each) && register.hears(each, HOVERS)
          : hovered.has(each) && !isLink(each));
      const pointedAt = all.filter((each) => isPointedAt(each) && isFree(each));
      shunned = dom.elements(NOT_FOR_ROBOTS).filter((each) => !each.matches("html,body,main"));
      shunned.push(...dialogs.questions(hasClicked), ...findSenders(dom));
      const pickers = dom.elements(PICKERS).filter((each) => register.hears(each, ["focus", "focusin"]));
      const charts = /** @type {HTMLCanvasElement[]} */ (
        dom.elements("canvas").filter((each) => isListening(each) && isFree(each))
      );
      listed = [
        ...dialogs.waysOut(topmost),
        ...clicked.map((element) => ({
          element,
          way: "",
          make: () => work(element, doors.boxesBefore(element)),
        })),
        ...pointedAt.map((element) => ({ element, way: "hover", make: () => hover(element) })),
        ...charts.flatMap(patchesOn),
        ...menus.moves(),
        ...[...dom.elements(SEARCH), ...pickers].map((element) => ({
          element,
          way: "",
          make: () => enter(element),
        })),
        ...gestures(doors.isInDialog, [...listeners]),
      ].filter(({ element }) => !isShunned(element));
      // Links are only sampled, so they give way when there are too many controls.
      listed = listed.sort((a, b) => Number(isLink(a.element)) - Number(isLink(b.element))).slice(0, 3000);
      return describe(listed, doors, topmost);
    },

    barrier: dialogs.barrier,

    /** @param {number} index Into the last list. */
    at: (index) => listed[index]?.element,

    /** @param {number} index Into the last list. */
    click: (index) => listed[index]?.make(),
  };
}
