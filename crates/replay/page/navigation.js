// Keeps a reader inside the archive's frame, and tells the banner where the reader is.

/** Calls `action` once the page's own listeners have had an event. @param {Event} event @param {() => void} action */
function afterListeners(event, action) {
  const [path, done] = [event.composedPath(), new AbortController()];
  /** @param {Event} heard */
  function listener(heard) {
    if (heard !== event || !(event.cancelBubble || event.currentTarget === path.at(-1))) return;
    done.abort();
    if (!event.defaultPrevented) action();
  }
  for (const node of path) node.addEventListener(event.type, listener, { signal: done.signal });
  setTimeout(() => done.abort());
}

/** An empty window that a script will fill, as a dialog over the page. @param {any} scope @param {string} name */
function popUp({ document }, name) {
  const [dialog, frame] = ["dialog", "iframe"].map((tag) => document.createElement(tag));
  if (!name.startsWith("_")) frame.name = name;
  frame.style.cssText = "width: 80vw; height: 80vh; border: 0";
  dialog.append(frame);
  for (const event of ["click", "close"]) dialog.addEventListener(event, () => dialog.remove());
  document.documentElement.appendChild(dialog).showModal();
  return Object.assign(frame.contentWindow, { close: () => dialog.remove(), opener: document.defaultView });
}

/** @param {any} scope @param {Urls} urls @param {Windows} windows */
function guideNavigation(scope, urls, windows) {
  /** Whether the sandbox lets the browser follow a link to this target. @param {string} target */
  const isWithin = (target) =>
    !target || target.toLowerCase() === "_self" || Boolean(windowNamed(scope, target));

  /** @param {string} target @param {string} address */
  function lead(target, address) {
    const isParent = target.toLowerCase() === "_parent" && windows.top !== scope;
    windows.navigate(isParent ? windows.parent : target.startsWith("_") ? windows.top : target, address);
  }

  /** @param {any} node A link or a form. @returns {string} */
  const targetOf = (node) =>
    node.getAttribute("target") ?? scope.document.querySelector("base[target]")?.target ?? "";

  /** @param {MouseEvent} event @param {any} link */
  function follow(event, link) {
    const reference = link.getAttribute("href") ?? link.getAttribute("xlink:href");
    const isForNewTab = event.ctrlKey || event.metaKey || event.shiftKey;
    if (reference === null || link.hasAttribute("download")) return;
    if (leavesTheWeb(reference)) {
      event.preventDefault();
      windows.send(windows.banner, "outside", { url: reference });
    } else if (!isWithin(targetOf(link)) && !isForNewTab) {
      const address = urls.archived(reference);
      if (!/^https?:/.test(address)) return link.setAttribute("target", "_self");
      event.preventDefault();
      lead(targetOf(link), address);
    }
  }

  /** @param {any} form @param {any} [button] @returns {boolean} Whether it has been sent on its way. */
  function submit(form, button) {
    const [target, action] = [
      targetOf(form),
      parseUrl(form.getAttribute("action") ?? "", scope.document.baseURI),
    ];
    if (isWithin(target)) return false;
    // No message can make another frame send a POST.
    if (windows.top === scope || !action || /post/i.test(form.getAttribute("method") ?? "")) {
      form.setAttribute("target", "_self");
      return false;
    }
    action.search = String(new URLSearchParams(/** @type {any} */ (new FormData(form, button))));
    lead(target, urls.archived(action));
    return true;
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    const link = event.composedPath().find((/** @type {any} */ node) => /^(?:a|area)$/.test(node.localName));
    if (link) afterListeners(event, () => follow(event, link));
  }
  /** @param {SubmitEvent} event */
  function onSubmit(event) {
    afterListeners(event, () => submit(event.target, event.submitter) && event.preventDefault());
  }
  scope.addEventListener("click", onClick, true);
  scope.addEventListener("submit", onSubmit, true);
  patchMethod(
    scope.HTMLFormElement.prototype,
    "submit",
    (proceed, _, form) => void (submit(form) || proceed()),
  );
  patchMethod(scope, "open", (proceed, [url, name]) => {
    const [target, address] = [String(name || "_blank"), url && scope.__replay.addressOf(url)];
    if (isWithin(target)) return proceed(address, target);
    // A window that opens unasked is an advert more often than not.
    const isWanted = /^_(?:top|parent)$/i.test(target) || scope.navigator.userActivation?.isActive;
    if (!isWanted) return null;
    if (!address || address === "about:blank") return popUp(scope, target);
    lead(target, address);
    return windows.top;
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

/** @param {any} scope The outermost archived window. @param {Windows} windows */
function informBanner(scope, { banner, send }) {
  const pathOf = (/** @type {string} */ address) => address.replace(/^https?:\/\/[^/]*/, "");
  const tellHere = () =>
    send(banner, "place", { place: pathOf(scope.location.href), title: scope.document.title });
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
  // A picture cannot speak for itself.
  scope.navigation?.addEventListener("navigate", (/** @type {any} */ { destination }) => {
    if (!destination.sameDocument) send(banner, "next", { place: pathOf(destination.url) });
  });
}
