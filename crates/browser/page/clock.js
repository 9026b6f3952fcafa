// Time and chance, for every frame. The files of this folder are joined into one function.
//
// Time passes only when the driver asks, which it does while no request is open. So a timer costs no
// waiting, no timeout fires because an answer was slow, and two renders read the same times.

/** @type {any} The global object, for patching. */
const scope = globalThis;

/**
 * Routes calls of `owner[name]` through `around`, if there is such a method.
 * @param {any} owner
 * @param {string} name
 * @param {(proceed: () => any, args: any[], self: any) => any} around
 */
function intercept(owner, name, around) {
  if (typeof owner?.[name] !== "function") return;
  owner[name] = new Proxy(owner[name], {
    apply: (original, self, args) => around(() => Reflect.apply(original, self, args), args, self),
  });
}

function seedChance() {
  const chance = makeChance(location.protocol === "blob:" ? "" : location.href);
  intercept(Math, "random", chance.fraction);
  intercept(Crypto.prototype, "getRandomValues", (proceed) => chance.fill(proceed()));
  intercept(Crypto.prototype, "randomUUID", chance.uuid);
}

/**
 * @typedef {object} Timer
 * @property {() => void} run
 * @property {number} due
 * @property {number | null} period
 * @property {number} age How long the chain of timers that led to this one has run to little effect.
 * @property {boolean} isFrame
 * @property {boolean} isAtRest Whether the one that led to it changed nothing.
 * @property {boolean} [mayWake] Whether it was such a frame when the page was clicked.
 */

/** @param {number} epoch What `Date.now()` starts at. */
function installClock(epoch) {
  /** Timers this old are heartbeats: they fire as time passes, but nobody waits for them. */
  const OLD = 32;
  /** The most that one call lets pass after its first timer, in milliseconds. */
  const STRIDE = 250;
  /** How fast the frames of an animation age that a click has started. Its end may load something. */
  const ANIMATED = 0.2;
  const realTimeout = setTimeout.bind(globalThis);
  const channel = new MessageChannel();
  /** @type {Map<number, Timer>} */
  const timers = new Map();
  const counts = { requests: 0, elements: 0, sightings: 0, paths: 0, changes: 0 };
  let wasClicked = false;
  let [now, reads, lastId, age, horizon, held, patience, wanted] = [0, 0, 0, 0, 0, 0, 0, 0];

  // A loop that waits for the clock to move must end.
  const read = () => (++reads > 5000 ? ++now : now);
  const date = () => Math.floor(epoch + read());
  const RealDate = Date;
  intercept(RealDate, "now", date);
  intercept(Performance.prototype, "now", read);
  scope.Date = new Proxy(RealDate, {
    apply: () => new RealDate(date()).toString(),
    construct: (target, args, derived) => Reflect.construct(target, args.length ? args : [date()], derived),
  });
  RealDate.prototype.constructor = scope.Date;

  /** @param {number} delay @param {number} age */
  const dueAfter = (delay, age) => now + Math.max(delay, age > 8 ? 50 : 1);
  /** @param {() => void} run @param {number} delay @param {boolean} repeats */
  function schedule(run, delay, repeats, isFrame = false) {
    const period = repeats ? delay : null;
    timers.set(++lastId, { run, due: dueAfter(delay, age), period, age, isFrame, isAtRest: false });
    return lastId;
  }
  for (const name of ["setTimeout", "setInterval"]) {
    intercept(scope, name, (_, [handler, delay, ...args]) => {
      const run = () => (typeof handler === "function" ? handler : Function(handler)).apply(scope, args);
      return schedule(run, delay | 0, name === "setInterval");
    });
  }
  const realFrame = scope.requestAnimationFrame?.bind(globalThis);
  intercept(scope, "requestAnimationFrame", (_, [run]) => schedule(() => run(now), 16, false, true));
  intercept(scope, "requestIdleCallback", (_, [run]) => {
    return schedule(
      () => run({ didTimeout: false, timeRemaining: () => Math.max(0, 50 - reads++ / 10) }),
      1,
      false,
    );
  });
  for (const name of ["clearTimeout", "clearInterval", "cancelAnimationFrame", "cancelIdleCallback"]) {
    intercept(scope, name, (_, [id]) => void timers.delete(Number(id)));
  }
  intercept(scope.Scheduler?.prototype, "postTask", (proceed, [task, options]) => {
    if (!(options?.delay > 0)) return proceed();
    const due = new Promise((resolve) => schedule(() => resolve(0), options.delay, false));
    return due.then(() => scope.scheduler.postTask(task, { ...options, delay: 0 }));
  });
  intercept(AbortSignal, "timeout", (_, [delay]) => {
    const controller = new AbortController();
    schedule(() => controller.abort(new DOMException("signal timed out", "TimeoutError")), delay, false);
    return controller.signal;
  });

  /** @param {() => any} proceed */
  function request(proceed) {
    counts.requests++;
    return proceed();
  }
  intercept(scope, "fetch", request);
  intercept(scope.XMLHttpRequest?.prototype, "send", request);

  // Work that goes on in the background, out of the driver's sight.
  /** @param {() => Promise<unknown>} proceed */
  function hold(proceed) {
    const promise = proceed();
    held++;
    return promise.finally(() => held--);
  }
  for (const name of ["json", "text", "blob", "arrayBuffer"]) intercept(Response.prototype, name, hold);
  for (const name of ["compile", "instantiate", "instantiateStreaming"]) intercept(WebAssembly, name, hold);
  for (const name of ["digest", "decrypt", "importKey"]) intercept(scope.SubtleCrypto?.prototype, name, hold);
  /** @param {string[]} endings @returns {(proceed: () => EventTarget) => EventTarget} */
  const holdUntil = (endings) => (proceed) => {
    const work = proceed();
    held++;
    for (const ending of endings) work.addEventListener(ending, () => held--, { once: true });
    return work;
  };
  intercept(IDBFactory.prototype, "open", holdUntil(["success", "error"]));
  intercept(IDBDatabase.prototype, "transaction", holdUntil(["complete", "abort"]));

  // A sandboxed frame calls no listener and no timer, so a wait in it would never end.
  let runsScripts = false;
  channel.port2.addEventListener("probe", () => (runsScripts = true));
  channel.port2.dispatchEvent(new Event("probe"));

  /** Lets promises, observers and queued tasks run. */
  const breathe = () =>
    new Promise((resolve) => {
      if (!runsScripts) return resolve(0);
      channel.port1.onmessage = resolve;
      channel.port2.postMessage(0);
    });

  /** Waits in real time for something that may never happen. @param {(done: () => void) => unknown} listen */
  async function wait(listen) {
    if (!runsScripts) return;
    await new Promise((resolve) => {
      listen(() => resolve(0));
      realTimeout(resolve, window === top ? 3000 : 100);
    });
    await breathe();
  }

  /** @param {number} id @param {Timer} timer */
  async function fire(id, timer) {
    const [before, firstChild] = [{ ...counts }, lastId + 1];
    now = Math.max(now, timer.due);
    reads = 0;
    age = timer.age;
    if (timer.period === null) timers.delete(id);
    try {
      timer.run();
    } catch (error) {
      reportError(error);
    }
    await breathe();
    age = 0;
    // Polling ages fast, and building the page bit by bit hardly at all.
    // A webcam's frames differ only in their query.
    const builds = counts.paths > before.paths || counts.elements > before.elements;
    const pace = timer.isFrame && wasClicked ? ANIMATED : 1;
    const ageing = counts.requests > before.requests ? 4 : builds ? 0.1 : pace;
    const isAtRest = counts.changes === before.changes;
    for (let child = firstChild; child <= lastId; child++) {
      const heir = timers.get(child);
      // A library's loop of frames may run for ever, and only move something after a click.
      if (heir) Object.assign(heir, { isAtRest, age: timer.mayWake && !isAtRest ? 0 : heir.age + ageing });
    }
    timer.age += ageing;
    timer.due = dueAfter(timer.period ?? 0, timer.age);
    // A slide show is watched for as long as it has new slides.
    if (counts.sightings > before.sightings) horizon = Math.max(horizon, now + wanted);
  }

  /** @param {number} until @param {number} maxAge */
  function earliest(until, maxAge) {
    /** @type {[number, Timer] | undefined} */
    let first;
    for (const entry of timers) {
      const { due, age } = entry[1];
      if (due <= until && age < maxAge && (!first || due < first[1].due)) first = entry;
    }
    return first;
  }

  return {
    counts,

    wait,

    /** Whether a timer keeps coming round to no effect, as one does that watches something. */
    polls: () => [...timers.values()].some((timer) => timer.period !== null || timer.age >= OLD),
    /** Whether the code that runs now is such a timer's. */
    isPolling: () => age >= 2,

    /** A reader takes a moment for each step, and scripts ignore those that come faster. */
    hesitate() {
      now += 1000;
    },

    noteClick() {
      wasClicked = true;
      for (const timer of timers.values()) timer.mayWake = timer.isFrame && timer.isAtRest;
    },

    /** Waits until the browser has laid the page out and told its observers. Hidden frames get no turn. */
    frame: () => wait(realFrame),

    /**
     * Lets a little time pass.
     * @param {number} span If not 0, a new wait begins, for timers due within so many milliseconds.
     * @param {boolean} loading
     * @returns {Promise<"quiet" | "stirred" | "working">}
     */
    async advance(span, loading) {
      if (span) [horizon, patience, wanted] = [now + span, 200, span];
      await breathe();
      if ((held > 0 || loading) && patience-- > 0) return "working";
      const first =
        earliest(horizon, OLD)?.[1].due ?? (span ? earliest(now + STRIDE, Infinity)?.[1].due : undefined);
      if (first === undefined) return "quiet";
      const [until, requests] = [Math.max(now, first) + STRIDE, counts.requests];
      for (let fired = 0; fired < 200 && counts.requests === requests; fired++) {
        const next = earliest(until, Infinity);
        if (!next) break;
        await fire(...next);
      }
      return "stirred";
    },
  };
}

/** @typedef {ReturnType<typeof installClock>} Clock */

/** @param {object} commands What the driver may call. */
function expose(commands) {
  Object.defineProperty(globalThis, "__messor", { value: Object.freeze(commands) });
}
