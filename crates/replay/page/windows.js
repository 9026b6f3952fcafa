// The windows of one archived page, which may each have another origin, and the messages between our scripts in them.

/** The window of this name, as far down as the frames can be seen. @param {any} window @param {string} name @returns {any} */
function windowNamed(window, name) {
  if (window.name === name) return window;
  for (const frame of window.document.querySelectorAll("iframe, frame, object")) {
    const found =
      frame.name === name ? frame.contentWindow : attempt(() => windowNamed(frame.contentWindow, name));
    if (found) return found;
  }
}

/** @typedef {ReturnType<typeof makeWindows>} Windows */

/** @param {any} scope */
function makeWindows(scope) {
  const { top: realTop, parent } = scope;
  /** @type {Window | undefined} */
  const banner = realTop === scope || attempt(() => realTop.__replay) ? undefined : realTop;
  /** The outermost archived window takes itself for its parent. @param {any} window */
  const parentOf = (window) => attempt(() => window.__replay.parent) ?? window.parent;
  let top = scope;
  while (realTop && top !== realTop && parentOf(top) !== banner && parentOf(top)) top = parentOf(top);

  /** @type {Map<string, (message: any, source: any) => void>} */
  const listeners = new Map();
  /** @param {MessageEvent} event */
  function receive(event) {
    if (!listeners.has(event.data?.messor)) return;
    event.stopImmediatePropagation();
    listeners.get(event.data.messor)?.(event.data, event.source);
  }
  if (scope.document) scope.addEventListener("message", receive, true);

  /** @param {any} window @param {string} kind @param {object} message */
  const send = (window, kind, message) => window?.postMessage({ messor: kind, ...message }, "*");

  /** The frame numbers that lead from the top to a window. @param {any} window @returns {number[]} */
  function pathTo(window) {
    const above = parentOf(window);
    if (window === top || !above || above === window) return [];
    return [...pathTo(above), Array.from({ length: above.length }, (_, at) => above[at]).indexOf(window)];
  }

  const open = scope.open?.bind(scope);
  /** @param {{ address: string, path?: number[], name?: string }} message */
  function go({ address, path = [], name }) {
    const named = name && windowNamed(scope, name);
    // The browser also knows other sites' frames. The sandbox lets no new window open if there is none.
    if (!/^https?:/.test(address) || (name && !named && attempt(() => open(address, name)))) return;
    const window = named || path.reduce((above, at) => above[at] ?? above, scope);
    window.location.href = address;
  }
  listeners.set("go", go);

  return {
    top,
    parent,
    banner,
    send,
    /** @param {string} kind @param {(message: any, source: any) => void} listener */
    on: (kind, listener) => listeners.set(kind, listener),
    /**
     * A sandboxed frame may lead only itself and the frames inside it, so the outermost window leads all.
     * @param {any} target A window, or the name of one. @param {string} address
     */
    navigate(target, address) {
      const message =
        typeof target === "string" ? { address, name: target } : { address, path: pathTo(target) };
      if (top === scope) go(message);
      else send(top, "go", message);
    },
  };
}
