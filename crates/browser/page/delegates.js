// Finds what a listener on a container or on the whole page tests its events' targets against.

const PRESSES = ["click", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart", "touchend"];
const HOVERS = ["mouseenter", "mouseover", "pointerenter"];

/** @param {Dom} dom */
function watchDelegates(dom) {
  const MOST = 200;
  const CALLS = /\.(closest|matches|contains)\((["'`])(.{1,100}?)\2\)/g;
  const COMPARISONS =
    /\.(tagName|nodeName|localName|className)(?:\.to\w+Case\(\))?\s*[!=]==?\s*(["'`])([\w-]+)\2/g;
  /** Selectors. */
  const [pressed, hovered] = [new Set(), new Set()];
  /** @type {Set<string>} Those that pick some elements of a kind, and not every link. */
  const choosy = new Set();
  /** @type {WeakSet<object>} */
  const studied = new WeakSet();
  let hasMouse = false;

  /** @param {unknown} selector @param {Set<string>} among */
  function admit(selector, among = pressed) {
    if (typeof selector !== "string" || among.has(selector) || among.size >= MOST) return;
    if (!selector || !CSS.supports(`selector(:is(${selector}))`)) return;
    among.add(selector);
    if (/[.#]|\[(?!href)/.test(selector.replace(/:not\(.*?\)/g, ""))) choosy.add(selector);
    dom.tally.offers++;
  }

  /** @param {unknown} listener */
  function study(listener) {
    if (typeof listener !== "function" || studied.has(listener)) return;
    studied.add(listener);
    const source = Function.prototype.toString.call(listener).slice(0, 5000);
    for (const [, test, , text] of [...source.matchAll(CALLS), ...source.matchAll(COMPARISONS)]) {
      admit(test === "contains" || test === "className" ? `.${text}` : text);
    }
  }

  // A listener that is bound or wrapped shows nothing in its source, but it turns down the targets of other clicks.
  for (const test of ["closest", "matches"]) {
    intercept(Element.prototype, test, (proceed, [selector], self) => {
      const result = proceed();
      const event = result ? undefined : window.event;
      if (event && event.target === self && PRESSES.includes(event.type)) admit(selector);
      if (event && event.target === self && HOVERS.includes(event.type)) admit(selector, hovered);
      return result;
    });
  }

  return {
    study,
    /** @param {string} others A selector of further ones. */
    pressed: (others) => new Set(dom.elements(`:is(${[others, ...pressed]})`)),
    /** @param {Element} link */
    picks: (link) => [...pressed].some((selector) => choosy.has(selector) && link.matches(selector)),

    hovered() {
      // Their selectors are only heard at an event, and the browser's own mouse may come too late.
      if (!hasMouse && document.body) tellOfMouse(document.body, "over");
      hasMouse = true;
      const selectors = [...hovered].filter((each) => choosy.has(each));
      return new Set(selectors.length > 0 ? dom.elements(`:is(${selectors})`) : []);
    },

    /** Those that `addEventListener` does not show. @param {any} target */
    studyAt(target) {
      study(target.onclick);
      const events = scope.jQuery?._data?.(target, "events");
      // All the links of a gallery are a choice among the page's.
      const name = target === document.body ? undefined : target.id || target.classList?.[0];
      const within = name ? `${target.id ? "#" : "."}${CSS.escape(name)} ` : "";
      const scoped = (/** @type {any} */ { selector }) => selector && `${within}:is(${selector})`;
      for (const handler of events?.click ?? []) admit(scoped(handler));
      for (const handler of events?.mouseover ?? []) admit(scoped(handler), hovered);
    },
  };
}
