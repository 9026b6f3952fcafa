// The means of changing what a page's built-ins do. The files of this folder are joined into one function.

/**
 * Routes calls of `owner[name]` through `around`, if there is such a method.
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: (...args: any[]) => any, args: any[], self: any) => any} around
 */
function patchMethod(owner, name, around) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) =>
      around((...changed) => Reflect.apply(original, self, changed), args, self),
  });
}

/**
 * Changes one argument of a method, if it is given.
 * @param {any} owner @param {string} name @param {number} index @param {(value: any) => any} change
 */
function patchArgument(owner, name, index, change) {
  patchMethod(owner, name, (proceed, args) => proceed(...changedAt(args, index, change)));
}

/** @param {any[]} args @param {number} index @param {(value: any) => any} change */
function changedAt(args, index, change) {
  return args.map((value, at) =>
    at === index && value !== undefined && value !== null ? change(value) : value,
  );
}

/**
 * Changes the arguments of a constructor.
 * @param {any} scope @param {string} name @param {(args: any[]) => any[]} change
 * @param {ProxyHandler<any>} [more]
 */
function patchConstructor(scope, name, change, more) {
  const original = scope[name];
  if (!original) return;
  scope[name] = new Proxy(original, {
    construct: (_, args, kind) => Reflect.construct(original, change(args), kind),
    ...more,
  });
  if (original.prototype.constructor === original) original.prototype.constructor = scope[name];
}

/**
 * Routes an accessor through `get` and `set`, each of which is given the original to call.
 * @param {any} owner
 * @param {string} name
 * @param {{ get?: (read: () => any, self: any) => any, set?: (write: (value: any) => void, value: any, self: any) => void }} hooks
 */
function patchProperty(owner, name, { get, set }) {
  const original = owner && Object.getOwnPropertyDescriptor(owner, name);
  if (!original?.get || !original.configurable) return;
  const changed = { ...original };
  if (get) {
    changed.get = function () {
      return get(() => original.get.call(this), this);
    };
  }
  if (set && original.set) {
    changed.set = function (/** @type {any} */ value) {
      set((final) => original.set.call(this, final), value, this);
    };
  }
  Object.defineProperty(owner, name, changed);
}

/**
 * For what a browser may forbid, such as a look into another origin.
 * @template T @param {() => T} action @returns {T | undefined}
 */
function attempt(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Gives a prototype an accessor of its own, which can then be patched for it alone. @param {any} owner @param {string} name */
function inherit(owner, name) {
  let from = owner;
  while (from && !Object.hasOwn(from, name)) from = Object.getPrototypeOf(from);
  if (from) Object.defineProperty(owner, name, Object.getOwnPropertyDescriptor(from, name) ?? {});
}
