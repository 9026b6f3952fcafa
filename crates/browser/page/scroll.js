// Scrolls the page and its inner panes, a screen at a time while that has an effect, and otherwise
// straight to the next place where something may be waiting.

/**
 * @typedef {object} Pass The way through a pane.
 * @property {number} extent
 * @property {number} position
 * @property {number} news Changes with what the page shows.
 * @property {number} idle Steps since it last did.
 * @property {boolean} done
 * @property {number} clicks Those that had been made at the last step.
 * @property {number} barren This pass and those before it, since a step last brought anything.
 */

/** @param {Dom} dom @param {Listeners} listeners @param {() => number} urls How many the page has shown. */
function makeScroller(dom, listeners, urls) {
  const TYPES = ["scroll", "scrollend", "wheel"];
  /** @type {Set<Element>} What the page wants to be told about when it comes into view. */
  const observed = new Set();
  /** Before the rest is skipped: at first, and in a list that may draw its rows hundreds at a time. */
  const MOST_IDLE_STEPS = [2, 24];
  /** Passes in a row that bring nothing, after which a pane is not scrolled anew for what a click puts in it. */
  const MOST_BARREN_PASSES = 2;
  /** @type {Element[]} Those of them that have come with the last click. */
  let arrivals = [];
  /** @type {Map<Element, number>} The inner panes that have grown as they were scrolled, and to what height. */
  const grown = new Map();
  /** @type {WeakMap<Element, Pass>} */
  let progress = new WeakMap();
  /** @type {Element[]} */
  let panes = [];
  let [anyObserver, surveyed, clicks] = [false, -1, 0];
  /** Whether a step has brought anything, and whether any change counts as that. */
  let [hasBrought, isThorough] = [false, false];

  intercept(IntersectionObserver.prototype, "observe", (proceed, [target]) => {
    proceed();
    // Headings are watched to mark the reader's place in a table of contents.
    if (!/^h[1-6]$/.test(target.localName) && !observed.has(target)) {
      observed.add(target);
      arrivals.push(target);
    }
    anyObserver = true;
  });
  intercept(IntersectionObserver.prototype, "unobserve", (proceed, [target]) => {
    proceed();
    observed.delete(target);
  });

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
    const anyListener = listeners.anywhere(TYPES);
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

  /** @param {Element} pane @returns {boolean} Whether it moved. */
  function step(pane) {
    const tall = pane.scrollHeight > pane.clientHeight + 8;
    const side = tall ? "top" : "left";
    const [extent, screen] = tall
      ? [pane.scrollHeight, pane.clientHeight]
      : [pane.scrollWidth, pane.clientWidth];
    if (screen === 0) return false;
    const position = () => (tall ? pane.scrollTop : pane.scrollLeft);
    const news = (isThorough ? dom.tally.changes : dom.tally.texts) + urls() + extent;
    const state = progress.get(pane) ?? {
      extent,
      position: 0,
      news,
      idle: 0,
      done: false,
      clicks,
      barren: 0,
    };
    progress.set(pane, state);
    if (state.done && extent <= state.extent + screen / 4) {
      if (state.clicks === clicks || state.news === news || state.barren >= MOST_BARREN_PASSES) return false;
      const hasArrivals = arrivals.some((each) => observed.has(each) && pane.contains(each));
      if (!hasArrivals && position() >= state.position && extent > state.extent - screen) return false;
      // A click has filled it anew. The next step goes on from its start.
      pane.scrollTo({ [side]: 0, behavior: "instant" });
      Object.assign(state, { extent, news, idle: 0, done: false, clicks, barren: state.barren + 1 });
      return true;
    }
    if (extent > state.extent && state.clicks === clicks && pane !== document.scrollingElement)
      grown.set(pane, extent);
    if (news !== state.news && state.clicks === clicks) [state.barren, hasBrought] = [0, true];
    state.idle = news === state.news ? state.idle + 1 : 0;
    const stride =
      state.idle > MOST_IDLE_STEPS[Number(isThorough)]
        ? Math.min(nextStop(pane, side, screen), extent)
        : screen * 0.9;
    const distance = Math.min(stride, firstCutOff(pane, side, screen));
    const before = position();
    pane.scrollBy({ [side]: distance, behavior: "instant" });
    Object.assign(state, {
      extent,
      position: position(),
      news,
      clicks,
      done: Math.abs(position() - before) < 1,
    });
    if (!state.done && pane !== document.scrollingElement)
      pane.scrollIntoView({ block: "nearest", behavior: "instant" });
    return !state.done;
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

    /** A list that is back at its start may be opened for each of its items, so scrolling it is a move. @returns {Move[]} */
    moves: () =>
      [...grown]
        .filter(([pane, height]) => pane.clientHeight > 0 && pane.scrollHeight < height)
        .map(([pane]) => ({
          element: pane,
          way: "scroll",
          turns: true,
          make() {
            pane.scrollTo({ top: pane.scrollHeight, behavior: "instant" });
            pane.dispatchEvent(new Event("scroll"));
          },
        })),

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
