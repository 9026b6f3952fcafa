// Gives each archived site its own storage, also where all share one real origin.

/**
 * A longer value is a cache. A page that finds one asks for other URLs than at its harvest, where it had none,
 * so it lasts only as long as the page that stored it.
 */
const LONGEST_SETTING = 8192;

/**
 * A view of the entries that start with `prefix`. Without a real store, they last as long as the page.
 * @param {Storage | undefined} real @param {string} prefix @returns {Storage}
 */
function makeStorage(real, prefix, longest = Number.POSITIVE_INFINITY) {
  /** @type {any[]} */
  const [lasting, passing] = [real ?? Object.create(null), Object.create(null)];
  const keys = () =>
    [...Object.keys(lasting), ...Object.keys(passing)].flatMap((key) =>
      key.startsWith(prefix) ? [key.slice(prefix.length)] : [],
    );
  /** @type {any} */
  const methods = {
    getItem: (/** @type {string} */ key) => passing[prefix + key] ?? lasting[prefix + key] ?? null,
    setItem(/** @type {string} */ key, /** @type {unknown} */ value) {
      const [own, other] = String(value).length > longest ? [passing, lasting] : [lasting, passing];
      delete other[prefix + key];
      own[prefix + key] = String(value);
    },
    removeItem(/** @type {string} */ key) {
      for (const entries of [lasting, passing]) delete entries[prefix + key];
    },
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
  const { origin } = urls.here();
  for (const name of ["localStorage", "sessionStorage"]) {
    const storage = makeStorage(
      attempt(() => scope[name]),
      `${origin} `,
      name === "localStorage" ? LONGEST_SETTING : undefined,
    );
    patchProperty(scope, name, { get: () => storage });
  }
}

/** Workers have these too. @param {any} scope @param {Urls} urls */
function separateDatabases(scope, urls) {
  const prefix = `${urls.here().origin} `;
  const [isOwn, own] = [
    (/** @type {string} */ name) => name.startsWith(prefix),
    (/** @type {string} */ name) => name.slice(prefix.length),
  ];
  for (const [owner, names] of [
    [scope.IDBFactory?.prototype, "open deleteDatabase"],
    [scope.CacheStorage?.prototype, "open has delete"],
  ]) {
    for (const name of names.split(" "))
      patchMethod(owner, name, (proceed, [first, ...rest]) => proceed(prefix + first, ...rest));
  }
  patchProperty(scope.IDBDatabase?.prototype, "name", { get: (read) => own(read()) });
  patchMethod(scope.IDBFactory?.prototype, "databases", async (proceed) => {
    /** @type {{ name: string }[]} */
    const all = await proceed();
    return all.filter(({ name }) => isOwn(name)).map((each) => ({ ...each, name: own(each.name) }));
  });
  patchMethod(scope.CacheStorage?.prototype, "keys", async (proceed) =>
    (await proceed()).filter(isOwn).map(own),
  );
}
