// Finds the small parts of a page that change by themselves, such as a clock or a rotating teaser. They are no part of
// its state, or else no click would ever lead to a known one.

function findRestless() {
  /** So many changes, each this many milliseconds after the last, before a reader does anything. */
  const [LEAST_CHANGES, LEAST_PAUSE] = [5, 500];
  const LONGEST_TEXT = 300;
  const MOST_PARTS = 50;
  /** @type {WeakMap<Node, {count: number, at: number}>} */
  const changes = new WeakMap();
  /** @type {Node[]} */
  const found = [];
  let isLeftAlone = true;

  return {
    /** @param {Node | null} holder Its children or its text have changed. */
    note(holder) {
      if (!isLeftAlone || !holder || found.length >= MOST_PARTS) return;
      const [last, at] = [changes.get(holder), performance.now()];
      if (last && at - last.at < LEAST_PAUSE) return;
      const count = (last?.count ?? 0) + 1;
      changes.set(holder, { count, at });
      if (count === LEAST_CHANGES) found.push(holder);
    },

    /** From here on a change may be a reader's doing. */
    stop() {
      isLeftAlone = false;
    },

    /** As they are now. */
    parts() {
      const parts = found.filter(
        (each) => each.isConnected && (each.textContent ?? "").length <= LONGEST_TEXT,
      );
      /** @param {Node} node @returns {string} */
      function steadyTextOf(node) {
        if (parts.includes(node)) return "";
        const holdsAny = parts.some((each) => node.contains(each));
        return holdsAny ? [...node.childNodes].map(steadyTextOf).join("") : (node.textContent ?? "");
      }
      return { steadyTextOf, hold: (/** @type {Node} */ node) => parts.some((each) => each.contains(node)) };
    },
  };
}
