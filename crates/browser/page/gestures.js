// What a reader does to a page other than click on it: the arrow key, the wheel, a swipe, a slider, a tick, and playing to the end.

/** @param {Dom} dom @param {Listeners} listeners @param {(field: Element) => boolean} isScripted */
function findGestures(dom, { hears }, isScripted) {
  const KEYS = ["keydown", "keyup"];
  const GRIPS = ["pointerdown", "mousedown"];
  const PLACEHOLDER = /consent|embed|external|opt-?in|third-?party|video|youtube/i;
  const BUBBLING = { bubbles: true, cancelable: true };

  /** @param {string[]} types */
  const pageHears = (types) => [window, document, document.body].some((each) => hears(each, types));

  /** It stands alone in the place of another site's film or post. @param {HTMLInputElement} field */
  function showsEmbed(field) {
    const isPlaceholder = (/** @type {Element} */ each) =>
      PLACEHOLDER.test(`${each.id} ${each.getAttribute("class")}`) &&
      each.querySelectorAll("input,select,textarea").length === 1;
    return field.type === "checkbox" && !field.form && surroundingsOf(field).some(isPlaceholder);
  }

  /** A filter or a slider. Any other box that stands alone, or in a dialog, is rather one to agree to something. @param {HTMLInputElement} field */
  function choosesContent(field) {
    const around = surroundingsOf(field).at(-1) ?? document.body;
    const isAmongOthers = () => around.querySelectorAll(`input[type=${field.type}]`).length > 1;
    const isOnShow = () => [field, ...(field.labels ?? [])].some((each) => each.checkVisibility());
    const isOpen = field.type === "range" || (!field.checked && (isAmongOthers() || showsEmbed(field)));
    return isOpen && field.form?.method !== "post" && isScripted(field) && isOnShow();
  }

  /** A carousel or a book. What can be zoomed is a map, which has no end. @param {Element} element */
  function isSwiped(element) {
    if (!hears(element, [...GRIPS, "touchstart"]) || element.matches("html,body")) return false;
    const zooms = (/** @type {Element | null} */ each) => hears(each, ["wheel", "dblclick"]);
    return isStage(element.getBoundingClientRect()) && !zooms(element) && !zooms(element.parentElement);
  }

  /** @param {Element} element */
  function pressArrow(element) {
    // A slider may start half-way.
    const isAtEnd = parseFloat(element.ariaValueNow ?? "") >= parseFloat(element.ariaValueMax ?? "");
    const [name, number] = isAtEnd ? ["Home", 36] : ["ArrowRight", 39];
    const key = { ...BUBBLING, key: name, code: name, keyCode: number, which: number };
    for (const type of KEYS) element.dispatchEvent(new KeyboardEvent(type, key));
  }

  /** @param {HTMLInputElement} box */
  const tick = (box) => ([...(box.labels ?? [])].find((each) => hears(each, ["click"])) ?? box).click();

  /** @param {HTMLInputElement} slider */
  function slide(slider) {
    const next =
      slider.value === (slider.max || "100")
        ? slider.min || "0"
        : `${Number(slider.value) + (Number(slider.step) || 1)}`;
    // React watches the element's own property, and would take the event for its own doing.
    Reflect.set(HTMLInputElement.prototype, "value", next, slider);
    tellOfChange(slider);
  }

  /** @template {Element} T @param {string} way @param {T[]} elements @param {(element: T) => unknown} make @returns {Move[]} */
  const moves = (way, elements, make) =>
    elements.map((element) => ({ element, way, make: () => make(element) }));
  /** @type {typeof moves} */
  const turns = (way, elements, make) => moves(way, elements, make).map((move) => ({ ...move, turns: true }));

  /** @param {(field: Element) => boolean} isInDialog @param {Element[]} pressable */
  return (isInDialog, pressable) => {
    const { body, documentElement: root } = document;
    if (!body) return [];
    const fields = (/** @type {string} */ selector) =>
      /** @type {HTMLInputElement[]} */ (dom.elements(selector)).filter(
        (each) => choosesContent(each) && (!isInDialog(each) || showsEmbed(each)),
      );
    const handles = dom.elements("[role=slider]").filter((each) => !isInDialog(each));
    const stages = dom
      .elements("[tabindex]:not(input,textarea,select,[contenteditable],[role=slider])")
      .filter((each) => hears(each, KEYS) && isStage(each.getBoundingClientRect()) && !isInDialog(each));
    const isWheeled = pageHears(["wheel"]) && root.scrollHeight <= innerHeight + 8;
    const players = dom.elements("audio,video");
    const tellPlayers = (/** @type {string} */ type) =>
      moves(
        type,
        players.filter((each) => hears(each, [type])),
        (player) => player.dispatchEvent(new Event(type)),
      );
    return [
      // With no hovering before: a panel that opens at that may ignore a click in the same instant.
      ...moves("tick", fields("input:is([type=checkbox],[type=radio])"), tick),
      ...moves("slide", fields("input[type=range]"), slide),
      ...turns("arrow", [...handles, ...stages, ...(pageHears(KEYS) ? [body] : [])], pressArrow),
      ...["play", "ended"].flatMap(tellPlayers),
      ...turns("swipe", pressable.filter(isSwiped), (each) => swipe(each, !hears(each, GRIPS))),
      ...turns("wheel", isWheeled ? [body] : [], () =>
        body.dispatchEvent(new WheelEvent("wheel", { ...BUBBLING, deltaY: 120 })),
      ),
    ];
  };
}
