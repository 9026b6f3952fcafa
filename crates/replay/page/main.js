// Sets up a window or a worker before its own scripts run.

/** @param {any} scope @param {number} skew */
function setClock(scope, skew) {
  const NativeDate = scope.Date;
  patchMethod(NativeDate, "now", (proceed) => proceed() + skew);
  const { now } = NativeDate;
  patchConstructor(scope, "Date", (args) => (args.length ? args : [now()]), {
    apply: () => new NativeDate(now()).toString(),
  });
}

/** @param {any} scope @param {Place} place @param {string[]} [cookies] What its response set. */
function install(scope, place, cookies = []) {
  if (scope.__replay) return;
  const urls = makeUrls(scope, place);
  const [windows, code] = [makeWindows(scope), makeCode(scope, urls, place)];
  /** @type {Jar} */
  const jar = { route: "" };
  redirectRequests(scope, urls, place);
  Object.defineProperty(scope, "__replay", { value: hideLocation(scope, urls, windows, code, jar) });
  setClock(scope, place.skew);
  rewriteCode(scope, code);
  separateDatabases(scope, urls);
  if (!scope.document) return;

  const rewriter = makeRewriter(urls, place, code);
  rewriteStyles(scope, rewriter);
  rewriteAttributes(scope, urls, rewriter);
  rewriteMarkup(scope, rewriter);
  rewriteWriting(scope, rewriter);
  keepOriginInSandboxes(scope);
  keepCookies(scope, urls, jar, cookies);
  imitateServiceWorker(scope, urls);
  separateStorage(scope, urls);
  guideNavigation(scope, urls, windows);
  replacePlugins(scope, place);
  if (windows.banner) placeDocuments(scope, windows);
  if (windows.banner && windows.top === scope) {
    informBanner(scope, windows);
    scope.parent = scope;
  }

  // A blank frame gets no markup from the server, so it is set up when a script reaches for it.
  /** @param {any} window */
  const adopt = (window) =>
    attempt(() => {
      if (window.location.href === "about:blank" && !window.frameElement.src.startsWith("http")) {
        install(window, { ...place, url: urls.here().href });
      }
    });
  for (const name of ["contentWindow", "contentDocument"]) {
    patchProperty(scope.HTMLIFrameElement.prototype, name, {
      get(read) {
        const content = read();
        adopt(name === "contentWindow" ? content : content?.defaultView);
        return content;
      },
    });
  }
}

function startDocument() {
  const script = /** @type {HTMLScriptElement} */ (document.currentScript);
  const root = new NativeUrl(script.src).origin;
  const path = (location.protocol === "about:" ? document.baseURI : location.href).slice(root.length);
  const [prefix, stamp] = ARCHIVED.exec(path) ?? [];
  if (!prefix) return;
  const url = path.slice(prefix.length);
  script.remove();
  // Over plain HTTP the server cannot tell a tab from a frame, and a page must not run without its frame.
  if (window === top && !isSecureContext) {
    stop();
    return location.replace(`/web/${stamp}/${url}`);
  }
  // No policy can name the IPv6 address that alone may frame this page.
  const { hostname, ancestorOrigins } = location;
  const isForeign = (/** @type {string} */ origin) => parseUrl(origin)?.hostname !== hostname;
  if (hostname.startsWith("[") && Array.from(ancestorOrigins ?? []).some(isForeign)) return stop();
  const place = { root, prefix: `/web/${stamp}mp_/`, url, skew: Number(script.dataset.clock) - Date.now() };
  install(window, place, script.dataset.cookies?.split("%0A").map(decodeURIComponent));
}

if (typeof document === "undefined") install(globalThis, /** @type {any} */ (globalThis).__replayPlace);
else startDocument();
