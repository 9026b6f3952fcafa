// Lets scripts believe that they are where they were captured. `location` and `top` cannot be
// replaced, so the server passes each use of them through the functions that are made here.

/** @param {any} scope @param {Urls} urls @param {(url: unknown) => string} addressOf @param {Jar} jar */
function makeLocation(scope, urls, addressOf, jar) {
  const real = scope.location;
  const location = Object.create(Object.getPrototypeOf(real));
  for (const part of URL_PARTS) {
    Object.defineProperty(location, part, {
      enumerable: true,
      get: () => urls.here()[part],
      set(value) {
        if (part === "hash") real.hash = value;
        else real.href = addressOf(part === "href" ? value : Object.assign(urls.here(), { [part]: value }));
      },
    });
  }
  const methods = {
    assign: (/** @type {unknown} */ url) => real.assign(addressOf(url)),
    replace: (/** @type {unknown} */ url) => real.replace(addressOf(url)),
    reload: () => (jar.route ? real.replace(urls.again(jar.route) + real.hash) : real.reload()),
    toString: () => urls.here().href,
    ancestorOrigins: [],
  };
  return Object.defineProperties(location, Object.getOwnPropertyDescriptors(methods));
}

/** @param {any} scope @param {Urls} urls @param {Windows} windows @param {Code} code @param {Jar} jar */
function hideLocation(scope, urls, windows, code, jar) {
  const { location: real, top: realTop, eval: realEval } = scope;
  /** Going to `mailto:` would put an error in the page's place. @param {unknown} url */
  function addressOf(url) {
    if (jar.route && !real.hash && urls.archived(url) === real.href) return urls.again(jar.route);
    if (!leavesTheWeb(url)) return urls.archived(url);
    windows.send(windows.banner, "outside", { url: String(url) });
    return "javascript:void 0";
  }
  const location = makeLocation(scope, urls, addressOf, jar);
  const evaluate = (/** @type {unknown} */ source) => realEval(code(source));

  /** @param {unknown} value That of a variable or a property named `location`, `top` or `eval`. */
  const value = (value) =>
    value === real
      ? location
      : value === realEval
        ? evaluate
        : value === realTop && realTop
          ? windows.top
          : value;

  /** @param {any} owner A window or a document. @param {any} [own] Its location. */
  const standIn = (owner, own = location) =>
    new Proxy(Object.create(null), {
      deleteProperty: (_, name) => Reflect.deleteProperty(owner, name),
      get: (_, name) =>
        name === "location" ? own : name === "top" || name === "eval" ? value(owner[name]) : owner[name],
      set: (_, name, value) =>
        name === "location" ? Reflect.set(own, "href", value) : Reflect.set(owner, name, value),
    });

  /** For a window without our script, or of another site. As on the web, it can be led but not read. @param {any} window */
  function distantLocation(window) {
    const go = (/** @type {unknown} */ url) => {
      if (window !== windows.top || scope.navigator.userActivation?.isActive)
        windows.navigate(window, addressOf(url));
      return true;
    };
    return new Proxy(Object.create(null), {
      get: (_, name) => (name === "assign" || name === "replace" ? go : window.location[name]),
      set: (_, name, url) => (name === "href" ? go(url) : Reflect.set(window.location, name, url)),
    });
  }

  const [ownWindow, ownDocument] = [standIn(scope), standIn(scope.document)];
  /** @param {any} value @returns {any} What stands in for it, if it is an archived window or document. */
  function holder(value) {
    if (typeof value !== "object" || value === null) return value;
    if (value === scope || value === scope.document) return value === scope ? ownWindow : ownDocument;
    try {
      if (value.window === value)
        return attempt(() => value.__replay.standIn(value)) ?? standIn(value, distantLocation(value));
      return value.nodeType === 9 ? (value.defaultView?.__replay?.standIn(value) ?? value) : value;
    } catch {
      return value;
    }
  }

  const original = { get: (/** @type {() => string} */ read) => urls.original(read()) };
  for (const name of ["URL", "documentURI"]) patchProperty(scope.Document?.prototype, name, original);
  patchProperty(scope.Node?.prototype, "baseURI", original);
  patchProperty(scope.Document?.prototype, "referrer", {
    get(read) {
      const framer = siteAt(real.ancestorOrigins?.[0] ?? "");
      return urls.original(read()) !== read() ? urls.original(read()) : framer ? `${framer}/` : "";
    },
  });
  patchProperty(scope.Document?.prototype, "domain", { get: () => urls.here().hostname, set() {} });
  patchProperty(scope, "origin", { get: () => urls.here().origin });
  patchProperty(scope.MessageEvent?.prototype, "origin", {
    get: (read, event) => attempt(() => event.source.__replay.location.origin) ?? siteAt(read()) ?? read(),
  });
  for (const name of ["oldURL", "newURL"]) patchProperty(scope.HashChangeEvent?.prototype, name, original);
  for (const name of ["pushState", "replaceState"])
    patchArgument(scope.History?.prototype, name, 2, urls.archived);

  return {
    location,
    standIn,
    holder,
    value,
    code,
    parent: windows.parent,
    /** @param {unknown} value What is assigned to a variable named `location`. @param {unknown} variable */
    destination: (value, variable) => (variable === real ? addressOf(value) : value),
    addressOf,
    /** @param {any} meta A module's `import.meta`. */
    meta(meta) {
      const { url, resolve } = meta;
      if (urls.original(url) === url) return meta;
      return Object.assign(meta, {
        url: urls.original(url),
        resolve: (/** @type {string} */ name) =>
          parseUrl(/^[./]/.test(name) ? name : urls.original(resolve(name)), meta.url)?.href,
      });
    },
    /** @param {any} value Whom a message is for. No site has its real origin. */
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
