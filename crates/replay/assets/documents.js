// Lays PDFs over the places that the archived page has for them. Browsers show none in its sandbox.

/**
 * @typedef {object} Placed A box is its left, top, right and bottom edge.
 * @property {string} address
 * @property {number[]} whole
 * @property {number[]} seen The part that is not scrolled away or covered.
 */

(() => {
  const MOST = 20;
  /** @type {Map<string, HTMLIFrameElement>} */
  const laid = new Map();

  addEventListener("message", ({ source, data }) => {
    const [main, page] = [document.querySelector("main"), document.querySelector("iframe")];
    // A page that is going away has no window to send from.
    const isFromPage = source === page?.contentWindow || (source === null && data?.documents?.length === 0);
    if (!main || !page || !isFromPage || data?.messor !== "documents") return;
    /** @type {Map<string, Placed>} */
    const wanted = new Map();
    for (const placed of data.documents.slice(0, MOST)) {
      const path = String(placed.address).replace(/^https?:\/\/[^/]*/, "");
      let key = path;
      while (wanted.has(key)) key += " ";
      if (/^\/web\/\d+id_\//.test(path)) wanted.set(key, placed);
    }
    for (const [key, frame] of laid) if (!wanted.has(key) && laid.delete(key)) frame.remove();
    for (const [key, { whole, seen }] of wanted) {
      if (!laid.has(key)) {
        const attributes = { src: new URL(key.trim(), page.src), title: main.dataset.documentTitle };
        laid.set(key, main.appendChild(Object.assign(document.createElement("iframe"), attributes)));
      }
      const [left, top, right, bottom] = whole;
      const hidden = [seen[1] - top, right - seen[2], bottom - seen[3], seen[0] - left];
      Object.assign(/** @type {HTMLIFrameElement} */ (laid.get(key)).style, {
        left: `${left}px`,
        top: `${top}px`,
        width: `${right - left}px`,
        height: `${bottom - top}px`,
        clipPath: `inset(${hidden.map((edge) => `${edge}px`).join(" ")})`,
      });
    }
  });
})();
