// Scrolls the page and its inner panes, a screen at a time while that has an effect, and otherwise
// straight to the next place where something may be waiting.

/** @param {Dom} dom */
function makeScroller(dom) {
  /** @type {WeakSet<EventTarget>} */
  const listening = new WeakSet();
  /** @type {Set<Element>} What the page wants to be told about when it comes into view. */
  const observed = new Set();
  /** @type {WeakMap<Element, {extent: number, idle: number, news: number, done: boolean}>} */
  const progress = new WeakMap();
  /** @type {Element[]} */
  let panes = [];
  let [anyListener, anyObserver, surveyed] = [false, false, -1];

  intercept(EventTarget.prototype, "addEventListener", (proceed, [type], self) => {
    if (type === "scroll" || type === "scrollend" || type === "wheel") {
      listening.add(self ?? window);
      anyListener = true;
    }
    return proceed();
  });
  intercept(IntersectionObserver.prototype, "observe", (proceed, [target]) => {
    proceed();
    // Headings are watched to mark the reader's place in a table of contents.
    if (!/^h[1-6]$/.test(target.localName)) observed.add(target);
    anyObserver = true;
  });
  intercept(IntersectionObserver.prototype, "unobserve", (proceed, [target]) => {
    proceed();
    observed.delete(target);
  });

  /** @param {any} target */
  const listens = (target) => listening.has(target) || Boolean(target.onscroll);

  function survey() {
    const watched = anyListener || anyObserver || listens(window) || listens(document);
    const inner = dom.elements().filter((element) => {
      if (!(watched || listens(element)) || element === document.scrollingElement) return false;
      const tall = element.scrollHeight > element.clientHeight + 8;
      if (!tall && element.scrollWidth <= element.clientWidth + 8) return false;
      const style = getComputedStyle(element);
      if (!/auto|scroll/.test(tall ? style.overflowY : style.overflowX)) return false;
      // Sideways overflow is mostly wide code and tables.
      return (
        (tall && anyListener) || listens(element) || [...observed].some((each) => element.contains(each))
      );
    });
    return watched && document.scrollingElement ? [...inner, document.scrollingElement] : inner;
  }

  /** @param {Element} pane @param {"top" | "left"} side @param {number} screen How far on the next stop is. */
  function nextStop(pane, side, screen) {
    const origin = pane === document.scrollingElement ? 0 : pane.getBoundingClientRect()[side];
    const placeholders = pane.querySelectorAll(
      "img:not([src]),img[src^='data:'],[data-src],[data-original],[data-bg]",
    );
    let nearest = Infinity;
    for (const element of [...observed, ...placeholders]) {
      const distance = element.getBoundingClientRect()[side] - origin;
      if (distance >= screen) nearest = Math.min(nearest, distance - screen / 4);
    }
    return nearest;
  }

  /** @param {Element} pane @returns {boolean} Whether it moved. */
  function step(pane) {
    const tall = pane.scrollHeight > pane.clientHeight + 8;
    const side = tall ? "top" : "left";
    const [extent, screen] = tall
      ? [pane.scrollHeight, pane.clientHeight]
      : [pane.scrollWidth, pane.clientWidth];
    const position = () => (tall ? pane.scrollTop : pane.scrollLeft);
    const news = dom.tally.texts + extent;
    const state = progress.get(pane) ?? { extent, idle: 0, news, done: false };
    progress.set(pane, state);
    if (state.done && extent <= state.extent + screen / 4) return false;
    state.idle = news === state.news ? state.idle + 1 : 0;
    const distance = state.idle > 2 ? Math.min(nextStop(pane, side, screen), extent) : screen * 0.9;
    const before = position();
    pane.scrollBy({ [side]: distance, behavior: "instant" });
    Object.assign(state, { extent, news, done: Math.abs(position() - before) < 1 });
    if (!state.done && pane !== document.scrollingElement)
      pane.scrollIntoView({ block: "nearest", behavior: "instant" });
    return !state.done;
  }

  return () => {
    if (panes.some(step)) return true;
    if (surveyed === dom.tally.changes) return false;
    surveyed = dom.tally.changes;
    panes = survey();
    return panes.some(step);
  };
}
