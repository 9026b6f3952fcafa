// Between a URL as the page knows it and its address in the archive.

/**
 * @typedef {object} Place Where a window or a worker is.
 * @property {string} root The origin that serves the archive.
 * @property {string} prefix What a URL follows there, such as `/web/20240102030405mp_/`.
 * @property {string} url The captured URL, for a scope whose own address does not tell.
 * @property {number} skew What is added to the real time, in milliseconds.
 */

const ARCHIVED = /^\/web\/(\d+)(?:[a-z]{2}_)?\/(?=https?:\/\/)/;
const OTHER_SITE = /^https?:\/\/[^/.]+\.messor-pages\.[^/]+/;
const CHOSEN = /[?&]messor-chosen=[^#]*/;
const URL_PARTS = /** @type {const} */ ([
  "href",
  "origin",
  "protocol",
  "host",
  "hostname",
  "port",
  "pathname",
  "search",
  "hash",
]);
/** Pages may replace the global. */
const NativeUrl = URL;

/** @param {string} text @param {string} [base] */
const parseUrl = (text, base) => attempt(() => new NativeUrl(text, base));

/** Whether another program would open it, as one does `mailto:`. @param {unknown} reference */
const leavesTheWeb = (reference) =>
  /^\s*(?!(?:https?|javascript|about|blob|data):)[a-z][a-z\d+.-]*:/i.test(String(reference));

/** The origin of the site that has this one to itself in the archive, if its name tells. @param {string} origin */
function siteAt(origin) {
  const [, scheme, port, host] = /^https?:\/\/(https?)(\d*)-([^.]+)\.messor-pages\./.exec(origin) ?? [];
  return (
    host && `${scheme}://${host.replace(/--?/g, (dash) => (dash === "-" ? "." : "-"))}${port && `:${port}`}`
  );
}

/** @typedef {ReturnType<typeof makeUrls>} Urls */

/** @param {any} scope @param {Place} place */
function makeUrls(scope, { root, prefix, url: ownUrl }) {
  const baseOf = scope.Node && Object.getOwnPropertyDescriptor(scope.Node.prototype, "baseURI")?.get;
  const chosenIn = watchChoices(scope, ownUrl);
  const realBase = () => baseOf?.call(scope.document) ?? root + prefix + ownUrl;

  /** The URL that an address stands for. Anything else stays as it is. @param {string} address */
  function original(address) {
    const path = address.startsWith(root) ? address.slice(root.length) : address.replace(OTHER_SITE, "");
    return ARCHIVED.test(path) ? path.replace(ARCHIVED, "").replace(CHOSEN, "") : address;
  }

  /** @param {string} address */
  const originalOrOwn = (address) => (original(address) === address ? ownUrl : original(address));

  /** The address of a reference in the archive. @param {unknown} reference @param {string} [base] */
  function archived(reference, base) {
    const text = String(reference);
    if (/^(?:data|blob):/.test(text) || text.startsWith(`${root}/_messor/`)) return text;
    const from = base ?? originalOrOwn(realBase());
    let url = parseUrl(original(text), from);
    // It was made from the real location.
    if (url?.origin === root) url = parseUrl(original(url.pathname + url.search + url.hash), from);
    return url && /^https?:$/.test(url.protocol) ? root + prefix + url.href : text;
  }

  /** For a page's part, which may be another that differs in what chance or the screen chose. @param {unknown} reference */
  function requested(reference) {
    const address = archived(reference);
    const url = original(address) === address ? undefined : parseUrl(original(address));
    const chosen = url ? chosenIn(url) : [];
    return chosen.length === 0
      ? address
      : address.replace(/#|$/, `${url?.search ? "&" : "?"}messor-chosen=${chosen}$&`);
  }

  return {
    original,
    archived,
    requested,
    /** The address that gives this page as it was once it had its cookies. @param {string} route */
    again: (route) =>
      root + prefix.replace("/web/", `/_messor/${route}/`) + originalOrOwn(scope.location.href).split("#")[0],
    /** The scope's own URL. */
    here: () => new NativeUrl(originalOrOwn(scope.location.href)),
    /** Leaves a reference alone if the browser would find it in the archive anyway. @param {unknown} reference */
    inDocument(reference, find = archived) {
      const text = String(reference);
      if (text.trim() === "" || original(text) !== text) return text;
      const address = find(text);
      return address === text || address === parseUrl(text, realBase())?.href ? text : address;
    },
  };
}
