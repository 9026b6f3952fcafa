// Sends the requests that scripts make to the archive, and brings this script into their workers.

/** @param {any} scope @param {Urls} urls @param {Place} place */
function redirectRequests(scope, urls, place) {
  const [{ Request, XMLHttpRequest, Blob }, objectUrl] = [scope, NativeUrl.createObjectURL];
  /** A rewritten body has another digest. @param {any[]} args */
  const request = ([input, options]) => [
    input instanceof Request ? input : urls.requested(input),
    options?.integrity ? { ...options, integrity: "" } : options,
  ];
  const first = (/** @type {any[]} */ args) => changedAt(args, 0, urls.archived);
  const original = { get: (/** @type {() => string} */ read) => urls.original(read()) };

  patchMethod(scope, "fetch", (proceed, args) => proceed(...request(args)));
  patchConstructor(scope, "Request", request);
  patchProperty(Request.prototype, "url", original);
  patchProperty(scope.Response.prototype, "url", original);
  patchArgument(XMLHttpRequest.prototype, "open", 1, urls.requested);
  patchProperty(XMLHttpRequest.prototype, "responseURL", original);
  patchArgument(scope.Navigator?.prototype, "sendBeacon", 0, urls.archived);
  patchArgument(scope.Worklet?.prototype, "addModule", 0, urls.archived);
  for (const name of ["EventSource", "Audio"]) patchConstructor(scope, name, first);
  patchMethod(scope, "importScripts", (proceed, args) => proceed(...args.map((url) => urls.archived(url))));
  // No content security policy covers these.
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) delete scope[name];

  // The server has renamed the headers that would mean something to the browser.
  patchMethod(
    scope.Headers.prototype,
    "get",
    (proceed, [name]) => proceed(`x-archive-orig-${name}`) ?? proceed(name),
  );
  patchMethod(
    XMLHttpRequest.prototype,
    "getResponseHeader",
    (proceed, [name]) => proceed(`x-archive-orig-${name}`) ?? proceed(name),
  );

  const script = (/** @type {string} */ code) => objectUrl(new Blob([code], { type: "text/javascript" }));
  /** A page may revoke a blob's URL as soon as its worker is made. @param {string} url */
  function copyOf(url) {
    const reading = new XMLHttpRequest();
    reading.open("GET", url, false);
    reading.send();
    return script(reading.responseText);
  }
  /** @type {Map<string, string>} A shared worker is known by its URL. */
  const starters = new Map();
  /** @param {any[]} args */
  function worker([reference, options]) {
    const address = urls.archived(reference);
    const isArchived = urls.original(address) !== address;
    const key = `${options?.type} ${address}`;
    if (!starters.has(key)) {
      const own = { ...place, url: isArchived ? urls.original(address) : urls.here().href };
      const scripts = [
        script(`self.__replayPlace = ${JSON.stringify(own)};`),
        `${place.root}/_messor/replay.js`,
        isArchived ? address : (attempt(() => copyOf(address)) ?? address),
      ].map((url) => JSON.stringify(url));
      starters.set(
        key,
        script(
          options?.type === "module"
            ? scripts.map((url) => `import ${url};`).join("")
            : `importScripts(${scripts});`,
        ),
      );
    }
    return [starters.get(key), options];
  }
  for (const name of ["Worker", "SharedWorker"]) patchConstructor(scope, name, worker);
}
