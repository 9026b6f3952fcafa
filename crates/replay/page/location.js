// Lets scripts believe that they are where they were captured. `location` and `top` cannot be
// replaced, so the server passes each use of them through the functions that are made here.

/** The outermost archived window above this one. @param {any} scope */
function topOf(scope) {
  let top = scope;
  for (
    let above = scope.__replay?.parent;
    above && above !== top && attempt(() => above.__replay);
    above = top.__replay.parent
  ) {
    top = above;
  }
  return top;
}

/** @param {any} scope @param {Urls} urls */
function makeLocation(scope, urls) {
  const real = scope.location;
  const location = Object.create(Object.getPrototypeOf(real));
  for (const part of URL_PARTS) {
    Object.defineProperty(location, part, {
      enumerable: true,
      get: () => urls.here()[part],
      set(value) {
        if (part === "hash") real.hash = value;
        else
          real.href = urls.archived(part === "href" ? value : Object.assign(urls.here(), { [part]: value }));
      },
    });
  }
  const methods = {
    assign: (/** @type {unknown} */ url) => real.assign(urls.archived(url)),
    replace: (/** @type {unknown} */ url) => real.replace(urls.archived(url)),
    reload: () => real.reload(),
    toString: () => urls.here().href,
    ancestorOrigins: [],
  };
  return Object.defineProperties(location, Object.getOwnPropertyDescriptors(methods));
}

/** @param {any} scope @param {Urls} urls */
function hideLocation(scope, urls) {
  const { location: real, top: realTop } = scope;
  const location = makeLocation(scope, urls);

  /** @param {any} owner A window or a document. */
  const standIn = (owner) =>
    new Proxy(Object.create(null), {
      get: (_, name) => (name === "location" ? location : name === "top" ? topOf(scope) : owner[name]),
      set: (_, name, value) =>
        name === "location" ? Reflect.set(location, "href", value) : Reflect.set(owner, name, value),
    });

  /** @param {any} value @returns {any} What stands in for it, if it is an archived window or document. */
  function holder(value) {
    if (value === scope) return standIn(scope);
    if (typeof value !== "object" || value === null) return value;
    const own = attempt(() => {
      const window = value.window === value ? value : value.nodeType === 9 && value.defaultView;
      return window?.__replay?.standIn(value);
    });
    return own ?? value;
  }

  const original = { get: (/** @type {() => string} */ read) => urls.original(read()) };
  for (const name of ["URL", "documentURI"]) patchProperty(scope.Document?.prototype, name, original);
  patchProperty(scope.Node?.prototype, "baseURI", original);
  patchProperty(scope.Document?.prototype, "referrer", {
    get: (read) => (urls.original(read()) === read() ? "" : urls.original(read())),
  });
  patchProperty(scope.Document?.prototype, "domain", { get: () => urls.here().hostname, set() {} });
  patchProperty(scope, "origin", { get: () => urls.here().origin });
  patchProperty(scope.MessageEvent?.prototype, "origin", {
    get: (read, event) => attempt(() => event.source.__replay.location.origin) ?? read(),
  });
  for (const name of ["oldURL", "newURL"]) patchProperty(scope.HashChangeEvent?.prototype, name, original);
  for (const name of ["pushState", "replaceState"])
    patchArgument(scope.History?.prototype, name, 2, urls.archived);

  return {
    location,
    standIn,
    holder,
    parent: scope.parent,
    /** @param {unknown} value That of a variable named `location` or `top`. */
    value: (value) => (value === real ? location : value === realTop && realTop ? topOf(scope) : value),
    /** @param {unknown} value What is assigned to a variable named `location`. @param {unknown} variable */
    destination: (value, variable) => (variable === real ? urls.archived(value) : value),
    /** @param {any} value Whom a message is for. All archived sites share one real origin. */
    audience: (value) =>
      /^https?:/.test(typeof value === "string" ? value : "")
        ? "*"
        : value?.targetOrigin
          ? { ...value, targetOrigin: "*" }
          : value,
    /** @param {unknown} specifier @param {string} script */
    module: (specifier, script) =>
      /^(?:https?:|\/)/.test(String(specifier)) ? urls.archived(specifier, script) : specifier,
  };
}
