// A real service worker would outlive its page. This one goes through the same states, and lets every request pass.

/** Call it before storage is separated. @param {any} scope @param {Urls} urls */
function imitateServiceWorker(scope, urls) {
  const { origin } = urls.here();
  const lasting = attempt(() => scope.sessionStorage);
  const memory = makeStorage(lasting, `worker ${origin} `);
  // Apps reload when a worker takes over. If that cannot be remembered, it has always been in charge.
  const known = lasting ? memory.getItem("url") : `${origin}/`;
  const worker = Object.assign(new EventTarget(), { state: "activated", scriptURL: known, postMessage() {} });
  const registration = Object.assign(new EventTarget(), {
    active: worker,
    installing: /** @type {object | null} */ (null),
    waiting: null,
    scope: `${origin}/`,
    update: async () => {},
    unregister: async () => false,
    pushManager: { getSubscription: async () => null },
  });

  /** @param {any} target @param {string} type */
  function fire(target, type) {
    const event = new Event(type);
    target.dispatchEvent(event);
    target[`on${type}`]?.(event);
  }

  function takeOver() {
    [registration.installing, worker.state] = [worker, "installing"];
    fire(registration, "updatefound");
    for (const state of ["installed", "activating", "activated"]) {
      worker.state = state;
      fire(worker, "statechange");
    }
    [registration.installing, container.controller] = [null, worker];
    fire(container, "controllerchange");
  }

  const container = Object.assign(new EventTarget(), {
    controller: known ? worker : null,
    ready: Promise.resolve(registration),
    async register(/** @type {string} */ url) {
      if (!worker.scriptURL) setTimeout(takeOver);
      worker.scriptURL = urls.original(urls.archived(url));
      memory.setItem("url", worker.scriptURL);
      return registration;
    },
    getRegistration: async () => undefined,
    getRegistrations: async () => [],
    startMessages() {},
  });
  patchProperty(scope.Navigator?.prototype, "serviceWorker", { get: () => container });
}
