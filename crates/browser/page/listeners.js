// Remembers what listens for which events.

function watchListeners() {
  /** @type {Map<string, WeakSet<EventTarget>>} */
  const targets = new Map();
  /** @type {Map<string, (target: EventTarget, listener: unknown) => void>} */
  const followers = new Map();

  intercept(EventTarget.prototype, "addEventListener", (proceed, [type, listener], self) => {
    const result = proceed();
    targets.set(type, (targets.get(type) ?? new WeakSet()).add(self ?? window));
    followers.get(type)?.(self ?? window, listener);
    return result;
  });

  return {
    /** Also by a property such as `onclick`. @param {any} target @param {string[]} types */
    hears: (target, types) => types.some((type) => targets.get(type)?.has(target) || target?.[`on${type}`]),
    /** @param {string[]} types */
    anywhere: (types) => types.some((type) => targets.has(type)),
    /** @param {string[]} types @param {(target: EventTarget, listener: unknown) => void} follower Is told of each new one. */
    follow(types, follower) {
      for (const type of types) followers.set(type, follower);
    },
  };
}

/** @typedef {ReturnType<typeof watchListeners>} Listeners */
