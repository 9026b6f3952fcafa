// Keeps a reader inside the archive's frame, and tells the banner where the reader is.

/** @param {any} scope @param {Urls} urls */
function guideNavigation(scope, urls) {
  /** The name to use for a target that would leave the frame, which the sandbox forbids. @param {string} target */
  function within(target) {
    const top = topOf(scope);
    /** @type {(window: any) => boolean} */
    const named = (window) =>
      window.name === target || Array.from(window).some((frame) => attempt(() => named(frame)));
    if (!target || target === "_self" || (target === "_parent" && top !== scope) || named(top)) return target;
    top.name ||= "messor-page";
    return top.name;
  }

  /** @param {any} node A link or a form. */
  function retarget(node) {
    const target = node?.getAttribute("target") ?? scope.document.querySelector("base[target]")?.target;
    if (node && target && within(target) !== target) {
      node.setAttribute("target", topOf(scope) === scope ? "_self" : within(target));
      node.removeAttribute("rel");
    }
  }
  scope.addEventListener(
    "click",
    (/** @type {Event} */ event) =>
      retarget(event.composedPath().find((/** @type {any} */ node) => /^(?:a|area)$/.test(node.localName))),
    true,
  );
  scope.addEventListener("submit", (/** @type {Event} */ event) => retarget(event.target), true);
  patchMethod(scope.HTMLFormElement.prototype, "submit", (proceed, _, form) => {
    retarget(form);
    return proceed();
  });
  patchMethod(scope, "open", (proceed, [url, target]) => {
    const name = within(target || "_blank");
    // A window that opens unasked is an advert more often than not.
    const isWanted = name === target || (url && scope.navigator.userActivation?.isActive);
    return isWanted ? proceed(url && urls.archived(url), name) : null;
  });

  // What cannot be rewritten, such as a `location` that is reached by reflection, is caught as it leaves.
  scope.navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    const { url } = event.destination;
    if (event.cancelable && !event.formData && urls.original(url) === url && urls.archived(url) !== url) {
      event.preventDefault();
      scope.location[event.navigationType === "replace" ? "replace" : "assign"](urls.archived(url));
    }
  });
}

/** @param {any} scope The outermost archived window. @param {Window} banner @param {Place} place */
function informBanner(scope, banner, place) {
  const tell = (/** @type {string} */ address, title = "") =>
    banner.postMessage({ place: address.slice(place.root.length), title }, "*");
  const tellHere = () => tell(scope.location.href, scope.document.title);
  for (const name of ["DOMContentLoaded", "load", "pageshow", "popstate", "hashchange"])
    scope.addEventListener(name, tellHere);
  for (const name of ["pushState", "replaceState"]) {
    patchMethod(scope.History.prototype, name, (proceed, args) => {
      proceed(...args);
      tellHere();
    });
  }
  patchProperty(scope.Document.prototype, "title", {
    set(write, title) {
      write(title);
      tellHere();
    },
  });
  // A picture or a PDF cannot speak for itself.
  scope.navigation?.addEventListener("navigate", (/** @type {any} */ { destination }) => {
    if (!destination.sameDocument)
      banner.postMessage({ next: destination.url.slice(place.root.length) }, "*");
  });
}
