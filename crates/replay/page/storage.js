// Gives each archived site its own storage and cookies, although all share one real origin.

/**
 * A view of the entries that start with `prefix`. Without a real store, they last as long as the page.
 * @param {Storage | undefined} real @param {string} prefix @returns {Storage}
 */
function makeStorage(real, prefix) {
  /** @type {any} */
  const entries = real ?? Object.create(null);
  const keys = () =>
    Object.keys(entries).flatMap((key) => (key.startsWith(prefix) ? [key.slice(prefix.length)] : []));
  /** @type {any} */
  const methods = {
    getItem: (/** @type {string} */ key) => entries[prefix + key] ?? null,
    setItem: (/** @type {string} */ key, /** @type {unknown} */ value) =>
      void Reflect.set(entries, prefix + key, String(value)),
    removeItem: (/** @type {string} */ key) => void delete entries[prefix + key],
    clear: () => keys().forEach(methods.removeItem),
    key: (/** @type {number} */ index) => keys()[index] ?? null,
    get length() {
      return keys().length;
    },
  };
  const has = (/** @type {string | symbol} */ key) =>
    typeof key === "string" && methods.getItem(key) !== null;
  return new Proxy(Object.create(Storage.prototype), {
    get: (_, key) => (key in methods ? methods[key] : has(key) ? methods.getItem(key) : undefined),
    set: (_, key, value) => methods.setItem(String(key), value) ?? true,
    deleteProperty: (_, key) => methods.removeItem(String(key)) ?? true,
    has: (_, key) => key in methods || has(key),
    ownKeys: keys,
    getOwnPropertyDescriptor: (_, key) =>
      has(key)
        ? { value: methods.getItem(key), enumerable: true, configurable: true, writable: true }
        : undefined,
  });
}

/** @param {any} scope @param {Urls} urls */
function separateStorage(scope, urls) {
  const { origin, hostname } = urls.here();
  const cookies = makeStorage(
    attempt(() => scope.sessionStorage),
    `cookie ${hostname.replace(/^www\./, "")} `,
  );
  for (const name of ["localStorage", "sessionStorage"]) {
    const storage = makeStorage(
      attempt(() => scope[name]),
      `${origin} `,
    );
    patchProperty(scope, name, { get: () => storage });
  }
  patchProperty(scope.Document.prototype, "cookie", {
    get: () => Object.values(cookies).join("; "),
    set(_, value) {
      const text = String(value);
      const pair = text.split(";")[0].trim();
      const [age, expiry] = [/;\s*max-age=([^;]*)/i.exec(text)?.[1], /;\s*expires=([^;]*)/i.exec(text)?.[1]];
      const isOver = age === undefined ? Date.parse(expiry ?? "") <= Date.now() : Number(age) <= 0;
      const key = `=${pair.split("=")[0]}`;
      if (isOver) cookies.removeItem(key);
      else cookies.setItem(key, pair);
    },
  });
}
