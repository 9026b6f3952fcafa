// Follows the live DOM, shadow roots included: the URLs in it, and whether it shows anything new.

/** @typedef {"dom" | "media" | "navigation" | "window" | "history" | "download" | "form" | "posting" | "menu" | "search" | "picture" | "screen" | "worker"} How */
/** @typedef {(url: unknown, how: How, detail?: string) => void} Reporter `detail` is "embed", "confirmed", or a form's method or fields. */

/** @param {Clock} clock @param {Reporter} report */
function watchDom(clock, report) {
  /** Of the elements that change at once. */
  const MOST_PLACED = 50;
  /** @type {Set<Document | ShadowRoot>} */
  const roots = new Set();
  /** @type {Set<number>} */
  const texts = new Set();
  /** @type {WeakSet<Node>} */
  const restyled = new WeakSet();
  /** @type {Set<number>} Theirs. A list that is built anew each time it opens is no carousel. */
  const places = new Set();
  /**
   * Each only grows: all changes, texts not seen before, the sum of their hashes, elements whose attributes first changed,
   * and changes in what can be clicked or chosen that do not show.
   */
  const tally = { changes: 0, texts: 0, wording: 0, restyled: 0, offers: 0 };
  let shown = { changes: -1, state: 0 };
  const restless = findRestless();
  const { collect, collectAll } = findAddresses(report);

  /** Counters and clocks are not news, so digits are left out. @param {Node} node */
  function read(node) {
    const words = (node.textContent ?? "").slice(0, 2000).replace(/[\d\s]+/g, "");
    const mark = hash(words);
    if (!texts.has(mark)) tally.wording += mark;
    tally.texts = texts.add(mark).size;
  }

  /** Setting an attribute to the value that it has is no change. @param {MutationRecord} record */
  const isChange = ({ target, attributeName, attributeNamespace, oldValue }) =>
    !attributeName ||
    /** @type {Element} */ (target).getAttributeNS(attributeNamespace, attributeName) !== oldValue;

  /** @param {Element | null} element @returns {string} */
  function placeOf(element) {
    const siblings = element?.parentElement?.children;
    return siblings
      ? `${placeOf(element.parentElement)} ${[].indexOf.call(siblings, /** @type {never} */ (element))}`
      : "";
  }

  const observer = new MutationObserver((records) => {
    const changes = records.filter(isChange);
    if (changes.length > 0) clock.counts.changes = ++tally.changes;
    let placed = 0;
    /** @type {Set<Node>} To set one of these up is to change no look. */
    const added = new Set();
    for (const { type, target, addedNodes, attributeName } of changes) {
      if (type === "characterData") read(target);
      if (type !== "attributes") restless.note(type === "childList" ? target : target.parentNode);
      if (type === "attributes") {
        if (!/^(class|aria-)/.test(attributeName ?? "")) collect(/** @type {Element} */ (target));
        if (!restyled.has(target) && !added.has(target) && placed++ < MOST_PLACED)
          tally.restyled = places.add(hash(placeOf(/** @type {Element} */ (target)))).size;
        restyled.add(target);
      }
      for (const node of addedNodes) {
        read(node);
        if (!(node instanceof Element)) continue;
        added.add(node);
        clock.counts.elements++;
        collectAll(node);
      }
    }
  });

  /** @param {Document | ShadowRoot} root */
  function watch(root) {
    if (roots.has(root)) return;
    roots.add(root);
    tally.changes++;
    observer.observe(root, { subtree: true, childList: true, attributeOldValue: true, characterData: true });
    collectAll(root);
  }

  // Following the parser node by node would cost far more than one look when it is done.
  document.addEventListener("readystatechange", () => watch(document));
  intercept(Element.prototype, "attachShadow", (proceed) => {
    const root = proceed();
    watch(root);
    return root;
  });
  // While the page is parsed, the browser names the parser as the cause of a script's picture.
  const source = Object.getOwnPropertyDescriptor(HTMLImageElement.prototype, "src");
  Object.defineProperty(HTMLImageElement.prototype, "src", {
    ...source,
    set(address) {
      source?.set?.call(this, address);
      report(address, "picture");
    },
  });
  intercept(HTMLMediaElement.prototype, "play", (proceed, _, player) => {
    collectAll(player);
    return proceed();
  });

  return {
    tally,
    restless,
    start: () => watch(document),

    /** A hash of its text and its pictures. */
    state() {
      if (shown.changes !== tally.changes) {
        const parts = restless.parts();
        const steady = [...document.images].filter((each) => !parts.hold(each));
        const pictures = [...new Set(steady.map((each) => each.src.slice(-100)))];
        const text = document.body && parts.steadyTextOf(document.body);
        shown = { changes: tally.changes, state: hash(`${text} ${pictures}`) };
      }
      return shown.state;
    },

    /** The matching elements now in the page, parents first. */
    elements(selector = "*") {
      const all = [];
      for (const root of roots) {
        if (!root.isConnected) continue;
        const matches = root.querySelectorAll(selector);
        // A NodeList's iterator is several times slower.
        for (let i = 0, count = matches.length; i < count; i++) {
          const element = /** @type {Element} */ (matches[i]);
          if (element.shadowRoot) watch(element.shadowRoot);
          all.push(element);
        }
      }
      return all;
    },
  };
}

/** @typedef {ReturnType<typeof watchDom>} Dom */
