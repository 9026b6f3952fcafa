// Tells the driver what a page stores, at once, so that a cookie is known before the request that needs it.

/** @param {(sighting: string[]) => void} tell */
function watchStorage(tell) {
  /** @param {"cookie" | "storage"} how @param {string} text */
  const note = (how, text) => tell([document.URL, how, text.slice(0, 5000)]);

  let readsCookies = false;
  const cookie = Object.getOwnPropertyDescriptor(Document.prototype, "cookie");
  Object.defineProperty(Document.prototype, "cookie", {
    ...cookie,
    get() {
      readsCookies = true;
      return cookie?.get?.call(this);
    },
    set(text) {
      cookie?.set?.call(this, text);
      note("cookie", String(text));
    },
  });
  intercept(scope.CookieStore?.prototype, "set", (proceed, [first, value]) => {
    note("cookie", `${first?.name ?? first}=${first?.value ?? value}; Path=/`);
    return proceed();
  });

  // Items are also set as properties, which no method sees.
  /** @returns {string[]} Each as `name=value`. */
  function items() {
    try {
      const all = [localStorage, sessionStorage].flatMap((storage) => Object.entries(storage).slice(0, 200));
      return all.map(([name, value]) => `${name}=${value.slice(0, 5000)}`);
    } catch {
      // A sandboxed frame has no storage.
      return [];
    }
  }
  /** @type {Set<string> | undefined} */
  let before;

  return {
    mark() {
      before = new Set(items());
    },
    /** Tells what has been stored since the mark. */
    compare() {
      for (const item of before ? items() : []) if (!before?.has(item)) note("storage", item);
      before = undefined;
    },
    /** Stores what the page lacks of a gate's answers, and tells whether there was any. @param {string[]} cookies @param {string[]} others */
    restore(cookies, others) {
      const nameOf = (/** @type {string} */ text) => text.split("=")[0].trim();
      const lacking = (/** @type {string[]} */ wanted, /** @type {string[]} */ held) =>
        wanted.filter((text) => !held.map(nameOf).includes(nameOf(text)));
      const [before, newItems] = [cookie?.get?.call(document), lacking(others, items())];
      for (const text of readsCookies ? lacking(cookies, before.split(";")) : [])
        cookie?.set?.call(document, text);
      for (const text of newItems) {
        for (const storage of [localStorage, sessionStorage])
          storage.setItem(nameOf(text), text.slice(text.indexOf("=") + 1));
      }
      return newItems.length > 0 || cookie?.get?.call(document) !== before;
    },
    size: () => (items().length > 0 ? Object.values(localStorage).join("").length : 0),
    forget() {
      if (items().length > 0) for (const storage of [localStorage, sessionStorage]) storage.clear();
    },
  };
}
