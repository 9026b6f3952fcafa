// Scrolls the page and its inner panes, a screen at a time while that has an effect, and otherwise
// straight to the next place where something may be waiting.

/**
 * @typedef {object} Pass The way through a pane.
 * @property {number} extent
 * @property {number} position
 * @property {number} news Changes with what the page shows.
 * @property {number} idle Steps since it last did.
 * @property {boolean} isPaged Whether a step has brought something without making it longer, as a document's pages do.
 * @property {boolean} isBackward Whether the pane opened at its end, as a log does.
 * @property {boolean} done
 * @property {number} clicks Those that had been made at the last step.
 * @property {number} barren This pass and those before it, since a step last brought anything.
 */

/** @typedef {{side: "top" | "left", extent: number, screen: number, position: number, news: number}} Measures */

/** @param {Dom} dom @param {Listeners} listeners @param {Clock} clock @param {() => number} urls How many the page has shown or asked for. */
function makeScroller(dom, listeners, clock, urls) {
  const TYPES = ["scroll", "scrollend", "wheel"];
  /** @type {Set<Element>} What the page wants to be told about when it comes into view. */
  const observed = new Set();
  /** @type {Set<Element>} The same for headings, which mostly just mark the reader's place in a table of contents. */
  const headings = new Set();
  /** @type {WeakMap<Element, string>} Those of their observers. */
  const margins = new WeakMap();
  /**
   * Before the rest is skipped: at first, among long pages, and where nothing shows what is waited for. A listener may
   * measure anything, and a list may draw its rows hundreds at a time.
   */
  const MOST_IDLE_STEPS = { first: 2, paged: 6, blind: 24 };
  /** The stops at headings after those steps. */
  const HEADINGS_TRIED = 2;
  /** Passes in a row that bring nothing, after which a pane is not scrolled anew for what a click puts in it. */
  const MOST_BARREN_PASSES = 2;
  /** @type {Element[]} Those of them that have come with the last click. */
  let arrivals = [];
  /** @type {WeakMap<Element, Pass>} */
  let progress = new WeakMap();
  /** @type {Element[]} */
  let panes = [];
  let [anyObserver, surveyed, clicks] = [false, -1, 0];
  /** Whether a step has brought anything, and whether any change counts as that. */
  let [hasBrought, isThorough] = [false, false];

  intercept(IntersectionObserver.prototype, "observe", (proceed, [target], observer) => {
    proceed();
    margins.set(target, observer.rootMargin);
    if (/^h[1-6]$/.test(target.localName)) {
      headings.add(target);
    } else if (!observed.has(target)) {
      observed.add(target);
      arrivals.push(target);
    }
    anyObserver = true;
  });
  intercept(IntersectionObserver.prototype, "unobserve", (proceed, [target]) => {
    proceed();
    for (const targets of [observed, headings]) targets.delete(target);
  });

  // A script that listens for nothing may ask for the reader's place again and again.
  let isPolled = false;
  /** @param {() => any} proceed */
  function notePoll(proceed) {
    isPolled ||= clock.isPolling();
    return proceed();
  }
  intercept(Element.prototype, "getBoundingClientRect", notePoll);
  for (const [owner, name] of [
    [scope, "scrollY"],
    [scope, "pageYOffset"],
    [Element.prototype, "scrollTop"],
  ]) {
    const property = { ...Object.getOwnPropertyDescriptor(owner, name) };
    intercept(property, "get", notePoll);
    Object.defineProperty(owner, name, property);
  }

  // The page is not drawn, so the browser would call nothing in it visible, and it would wait in real time to say so.
  scope.IntersectionObserver = new Proxy(IntersectionObserver, {
    construct: (target, [listener, options], derived) =>
      Reflect.construct(target, [listener, { ...options, trackVisibility: false, delay: 0 }], derived),
  });
  Object.defineProperty(IntersectionObserverEntry.prototype, "isVisible", {
    get() {
      return this.isIntersecting;
    },
  });

  /** @param {any} target */
  const listens = (target) => listeners.hears(target, TYPES);

  function survey() {
    const anyListener = isPolled || listeners.anywhere(TYPES);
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

  /** @param {Element} pane @param {"top" | "left"} side @param {number} screen @param {Iterable<Element>} others How far on the next stop is. */
  function nextStop(pane, side, screen, others) {
    const origin = pane === document.scrollingElement ? 0 : pane.getBoundingClientRect()[side];
    const placeholders = pane.querySelectorAll(
      "img:not([src]),img[src^='data:'],[data-src],[data-original],[data-bg]",
    );
    let nearest = Infinity;
    for (const element of [...observed, ...placeholders, ...others]) {
      const distance = element.getBoundingClientRect()[side] - origin;
      if (distance >= screen) nearest = Math.min(nearest, distance - screen / 4);
    }
    return nearest;
  }

  /** Where an observed element starts that is not wholly in view yet. @param {Element} pane @param {"top" | "left"} side @param {number} screen */
  function firstCutOff(pane, side, screen) {
    const origin = pane === document.scrollingElement ? 0 : pane.getBoundingClientRect()[side];
    const starts = [...observed].flatMap((element) => {
      const box = element.getBoundingClientRect();
      const [start, size] = [box[side] - origin, side === "top" ? box.height : box.width];
      return start > screen / 4 && start < screen && start + size > screen && size < screen
        ? [start - 1]
        : [];
    });
    return Math.min(...starts.slice(0, 1000));
  }

  /** How far on the next element lies that is only seen in a narrow band of the window, as a story's steps are. */
  function nextInBand() {
    const inPixels = (/** @type {string} */ size) =>
      parseFloat(size) * (size.endsWith("%") ? innerHeight / 100 : 1);
    const distances = [...observed].slice(0, 1000).flatMap((element) => {
      const [above, , below] = (margins.get(element) ?? "").split(" ").map(inPixels);
      if (!(innerHeight + above + below < innerHeight / 2)) return [];
      const { top, height } = element.getBoundingClientRect();
      const distance = top + height / 2 - (innerHeight + below - above) / 2;
      return distance > 2 ? [distance] : [];
    });
    return Math.min(...distances);
  }

  /** @param {Element} pane @returns {Measures} */
  function measure(pane) {
    const [side, extent, screen, position] =
      pane.scrollHeight > pane.clientHeight + 8
        ? /** @type {const} */ (["top", pane.scrollHeight, pane.clientHeight, pane.scrollTop])
        : /** @type {const} */ (["left", pane.scrollWidth, pane.clientWidth, pane.scrollLeft]);
    const news = (isThorough ? dom.tally.changes : dom.tally.texts) + urls() + extent;
    return { side, extent, screen, position, news };
  }

  /** Whether a click has put something else in a pane that was done. @param {Element} pane @param {Pass} pass @param {Measures} now */
  function isFilledAnew(pane, pass, { extent, screen, position, news }) {
    if (pass.clicks === clicks || pass.news === news || pass.barren >= MOST_BARREN_PASSES) return false;
    const hasArrivals = arrivals.some((each) => observed.has(each) && pane.contains(each));
    return hasArrivals || position < pass.position || extent <= pass.extent - screen;
  }

  /** @param {Element} pane @param {Pass} pass @param {Measures} now @returns {boolean} Whether it moved. */
  function goOn(pane, pass, { side, extent, screen, position: before, news }) {
    if (news !== pass.news && pass.clicks === clicks) [pass.barren, hasBrought] = [0, true];
    pass.isPaged ||= news !== pass.news && pass.clicks === clicks && extent === pass.extent;
    pass.idle = news === pass.news ? pass.idle + 1 : 0;
    const hearers = pane === document.scrollingElement ? [window, document] : [pane];
    const isBlind = isThorough || isPolled || hearers.some((each) => listeners.hears(each, ["scroll"]));
    const leaps = pass.idle - MOST_IDLE_STEPS[isBlind ? "blind" : pass.isPaged ? "paged" : "first"];
    const tried = leaps <= HEADINGS_TRIED ? headings : [];
    const stride = leaps > 0 ? Math.min(nextStop(pane, side, screen, tried), extent) : screen * 0.9;
    const toBand = pane === document.scrollingElement ? nextInBand() : Infinity;
    const by = pass.isBackward ? -stride : Math.min(stride, firstCutOff(pane, side, screen), toBand);
    pane.scrollBy({ [side]: by, behavior: "instant" });
    const { position } = measure(pane);
    Object.assign(pass, { extent, position, news, clicks, done: Math.abs(position - before) < 1 });
    if (!pass.done && pane !== document.scrollingElement)
      pane.scrollIntoView({ block: "nearest", behavior: "instant" });
    return !pass.done;
  }

  /** @param {Element} pane @returns {boolean} Whether it moved. */
  function step(pane) {
    const now = measure(pane);
    const { side, extent, screen, news } = now;
    if (screen === 0) return false;
    const start = { extent, position: 0, news, idle: 0, isPaged: false, done: false, clicks, barren: 0 };
    const isBackward = now.position > 0 && now.position + screen >= extent - 1 && clicks === 0;
    const pass = progress.get(pane) ?? { ...start, isBackward };
    progress.set(pane, pass);
    if (!pass.done || extent > pass.extent + screen / 4) return goOn(pane, pass, now);
    if (!isFilledAnew(pane, pass, now)) return false;
    pane.scrollTo({ [side]: 0, behavior: "instant" });
    progress.set(pane, { ...start, isBackward: false, isPaged: pass.isPaged, barren: pass.barren + 1 });
    return true;
  }

  /** For a page that may now show more. */
  function rewind() {
    for (const pane of panes) pane.scrollTo({ top: 0, left: 0, behavior: "instant" });
    [progress, surveyed] = [new WeakMap(), -1];
  }

  return {
    step() {
      if (panes.some(step)) return true;
      if (surveyed === dom.tally.changes) return false;
      surveyed = dom.tally.changes;
      panes = survey();
      return panes.some(step);
    },

    noteClick() {
      clicks++;
      arrivals = [];
    },

    rewind,

    /** For a list that may only have the rows in view. @returns {boolean} Whether any can be such. */
    retrace() {
      isThorough = hasBrought;
      if (isThorough) rewind();
      return isThorough;
    },
  };
}
