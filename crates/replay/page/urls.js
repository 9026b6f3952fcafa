// Between a URL as the page knows it and its address in the archive.

/**
 * @typedef {object} Place Where a window or a worker is.
 * @property {string} root The origin that serves the archive.
 * @property {string} prefix What a URL follows there, such as `/web/20240102030405mp_/`.
 * @property {string} url The captured URL, for a scope whose own address does not tell.
 * @property {number} skew What is added to the real time, in milliseconds.
 */

const ARCHIVED = /^\/web\/(\d+)(?:[a-z]{2}_)?\/(?=https?:\/\/)/;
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

/** @typedef {ReturnType<typeof makeUrls>} Urls */

/** @param {any} scope @param {Place} place */
function makeUrls(scope, { root, prefix, url: ownUrl }) {
  const baseOf = scope.Node && Object.getOwnPropertyDescriptor(scope.Node.prototype, "baseURI")?.get;
  const realBase = () => baseOf?.call(scope.document) ?? root + prefix + ownUrl;

  /** The URL that an address stands for. Anything else stays as it is. @param {string} address */
  function original(address) {
    const path = address.startsWith(root) ? address.slice(root.length) : address;
    return ARCHIVED.test(path) ? path.replace(ARCHIVED, "") : address;
  }

  /** @param {string} address */
  const originalOrOwn = (address) => (original(address) === address ? ownUrl : original(address));

  /** The address of a reference in the archive. @param {unknown} reference @param {string} [base] */
  function archived(reference, base) {
    const text = String(reference);
    if (/^(?:data|blob):/.test(text)) return text;
    const from = base ?? originalOrOwn(realBase());
    let url = parseUrl(original(text), from);
    // It was made from the real location, as `import.meta.url` is.
    if (url?.origin === root) url = parseUrl(original(url.pathname + url.search + url.hash), from);
    return url && /^https?:$/.test(url.protocol) ? root + prefix + url.href : text;
  }

  return {
    original,
    archived,
    /** The scope's own URL. */
    here: () => new NativeUrl(originalOrOwn(scope.location.href)),
    /** Leaves a reference alone if the browser would find it in the archive anyway. @param {unknown} reference */
    inDocument(reference) {
      const text = String(reference);
      if (text.trim() === "" || original(text) !== text) return text;
      const address = archived(text);
      return address === text || address === parseUrl(text, realBase())?.href ? text : address;
    },
  };
}
