// What a browser's plug-ins showed: PDFs, which no sandboxed frame may hold, and Flash.

const FLASH_TYPE = "application/x-shockwave-flash";
const END_OF_FLASH = Date.UTC(2021, 0, 12);

/** @param {any} scope @param {Place} place */
function replacePlugins(scope, place) {
  const { document } = scope;
  const lists = ["embed", "object"].map((name) => document.getElementsByTagName(name));
  let hasPlayer = false;

  function loadPlayer() {
    hasPlayer = true;
    const publicPath = `${place.root}/_messor/ruffle/`;
    scope.RufflePlayer ??= {};
    scope.RufflePlayer.config = {
      publicPath,
      allowScriptAccess: true,
      autoplay: "on",
      unmuteOverlay: "hidden",
      favorFlash: false,
      splashScreen: false,
    };
    const script = Object.assign(document.createElement("script"), { src: `${publicPath}ruffle.js` });
    document.documentElement.append(script);
  }

  /** @param {any} element */
  function mend(element) {
    const name = element.localName === "embed" ? "src" : "data";
    const source = element.getAttribute(name) ?? element.querySelector("param[name=movie i]")?.value ?? "";
    const type = element.type.toLowerCase();
    if (type === FLASH_TYPE || /\.swf(?:[?#]|$)/i.test(source)) {
      // A movie needs this to lead its page elsewhere, and the player would compare its domain with the archive's.
      const access = element.querySelector("param[name=allowscriptaccess i][value=samedomain i]");
      access?.setAttribute("value", "always");
      if (element.matches("[allowscriptaccess=samedomain i]"))
        element.setAttribute("allowscriptaccess", "always");
      if (!hasPlayer) loadPlayer();
    } else if (type === "application/pdf" || (!type && /\.pdf(?:[?#]|$)/i.test(source))) {
      // As a frame it gets the server's viewer.
      element.type = "text/html";
      element.replaceWith(element);
    }
  }
  new scope.MutationObserver(() => {
    for (const list of lists) Array.from(list).forEach(mend);
  }).observe(document, { subtree: true, childList: true, attributeFilter: ["src", "data", "type"] });

  // Pages of its time ask for the plug-in before they show a movie.
  if (Date.now() < END_OF_FLASH) {
    const plugin = { name: "Shockwave Flash", description: "Shockwave Flash 32.0 r0" };
    /** @param {string} name @param {object} only */
    const listOf = (name, only) =>
      Object.assign([only], {
        [name]: only,
        item: (/** @type {number} */ at) => [only][at] ?? null,
        namedItem: (/** @type {string} */ asked) => (asked === name ? only : null),
        refresh() {},
      });
    const type = { type: FLASH_TYPE, enabledPlugin: plugin };
    patchProperty(scope.Navigator.prototype, "plugins", { get: () => listOf(plugin.name, plugin) });
    patchProperty(scope.Navigator.prototype, "mimeTypes", { get: () => listOf(FLASH_TYPE, type) });
  }
}

/**
 * Each window tells its parent where the PDFs in it are, and the banner lays them over the page.
 * @param {any} scope @param {Windows} windows
 */
function placeDocuments(scope, windows) {
  /** @type {Map<number, { element: Element, documents: Placed[] }>} By the key of the frame's document. */
  const inner = new Map();
  const key = scope.performance.timeOrigin;
  let [told, isWatching] = ["[]", false];

  /** @param {Placed[]} documents */
  function tell(documents) {
    if (JSON.stringify(documents) !== told) windows.send(windows.parent, "documents", { key, documents });
    told = JSON.stringify(documents);
  }

  /** @param {Element} element @param {Placed} placed In the frame. @returns {Placed} In this window. */
  function moved(element, { address, whole, seen }) {
    const { left, top } = element.getBoundingClientRect();
    const { clientWidth, clientHeight } = scope.document.scrollingElement ?? scope.document.documentElement;
    /** @type {(box: number[]) => number[]} */
    const shift = (box) =>
      box.map((edge, at) => edge + (at % 2 ? top + element.clientTop : left + element.clientLeft));
    const limits = [[0, 0, clientWidth, clientHeight]];
    for (let box = element.parentElement; box && box !== scope.document.body; box = box.parentElement) {
      const { left, top, right, bottom } = box.getBoundingClientRect();
      if (box.parentElement && scope.getComputedStyle(box).overflow !== "visible")
        limits.push([left, top, right, bottom]);
    }
    const part = limits.reduce(
      (part, limit) => part.map((edge, at) => Math.max(limit[at % 2], Math.min(edge, limit[2 + (at % 2)]))),
      shift(seen),
    );
    const isCovered =
      scope.document.elementFromPoint((part[0] + part[2]) / 2, (part[1] + part[3]) / 2) !== element;
    return { address, whole: shift(whole), seen: isCovered ? [0, 0, 0, 0] : part };
  }

  function watch() {
    for (const [key, { element }] of inner) if (!element.isConnected) inner.delete(key);
    tell(
      [...inner.values()].flatMap(({ element, documents }) => documents.map((each) => moved(element, each))),
    );
    isWatching = inner.size > 0;
    if (isWatching) scope.requestAnimationFrame(watch);
  }

  windows.on("documents", ({ key, documents }, source) => {
    const frames = /** @type {any[]} */ (
      Array.from(scope.document.querySelectorAll("iframe, frame, object"))
    );
    const element =
      attempt(() => source.frameElement) ?? frames.find((frame) => frame.contentWindow === source);
    if (element && documents.length > 0) inner.set(key, { element, documents });
    else inner.delete(key);
    if (!isWatching) watch();
  });
  scope.addEventListener("pagehide", () => tell([]));

  /** The server's viewer has this link, and nothing else. */
  function tellOwn() {
    const link = scope.document.getElementById("messor-document");
    const whole = [0, 0, scope.innerWidth, scope.innerHeight];
    if (link) tell([{ address: link.dataset.address + scope.location.hash, whole, seen: whole }]);
  }
  for (const name of ["pageshow", "resize"]) scope.addEventListener(name, tellOwn);
}
