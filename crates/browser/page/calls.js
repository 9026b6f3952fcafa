// Follows what scripts ask for, and holds a long poll as its server would. Its answers come from the archive at once,
// so it would otherwise go round for all of the page's time.

/** @param {Clock} clock */
function watchCalls(clock) {
  /** Requests in a row for what has been answered, with no new URL and no step of the reader's between them. */
  const MOST_REPEATS = 500;
  /** @type {Set<string>} Without times and random numbers. */
  const addresses = new Set();
  /** @type {Map<string, boolean>} With their bodies: whether the last was answered. */
  const calls = new Map();
  /** @type {WeakMap<XMLHttpRequest, {address: string, isAsync: boolean}>} */
  const opened = new WeakMap();
  let [repeats, sightings] = [0, 0];

  /** @param {any} target */
  function addressOf(target) {
    const address = String(target?.url ?? target);
    addresses.add(address.replace(/\d{9,}/g, ""));
    return address;
  }

  /** @param {string} address @param {unknown} body @returns {(() => void) | undefined} To call with the answer; none if it is held. */
  function admit(address, body) {
    const call = `${address} ${typeof body === "string" ? body : ""}`;
    if (!calls.has(call) || sightings < clock.counts.sightings)
      [repeats, sightings] = [0, clock.counts.sightings];
    else if (calls.get(call) && ++repeats > MOST_REPEATS) return undefined;
    calls.set(call, false);
    return () => calls.set(call, true);
  }

  intercept(scope, "fetch", (proceed, [target, options]) => {
    const noteAnswer = admit(addressOf(target), options?.body);
    return noteAnswer ? proceed().finally(noteAnswer) : new Promise(() => {});
  });
  intercept(XMLHttpRequest.prototype, "open", (proceed, [, target, isAsync = true], request) => {
    opened.set(request, { address: addressOf(target), isAsync });
    return proceed();
  });
  intercept(XMLHttpRequest.prototype, "send", (proceed, [body], request) => {
    const { address, isAsync } = opened.get(request) ?? { address: "", isAsync: false };
    const noteAnswer = admit(address, body);
    if (noteAnswer) request.addEventListener("loadend", noteAnswer, { once: true });
    return noteAnswer || !isAsync ? proceed() : undefined;
  });

  return {
    count: () => addresses.size,

    noteStep() {
      repeats = 0;
    },
  };
}
