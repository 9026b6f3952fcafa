// Keeps the page where it is: whatever would leave it, or submit a form, is reported and cancelled.
// The driver refuses the same things again at the network, where a page cannot interfere.

/** @param {Reporter} report @param {boolean} postsBack Whether pagers that are posted forms may be worked. */
function guardPage(report, postsBack) {
  const navigation = scope.navigation;
  // A check's search may run a form's scripts. Where the form then leads is cancelled like any navigation.
  const state = { clicked: false, letsFormsRun: false };
  const forms = findForms(report, postsBack);

  /** @param {Event} event */
  function stopSubmission(event) {
    if (state.letsFormsRun) return;
    event.preventDefault();
    const [form, button] = [event.target, /** @type {any} */ (event).submitter];
    if (form instanceof HTMLFormElement && holdsSettings(form)) return;
    event.stopImmediatePropagation();
    if (form instanceof HTMLFormElement) forms.divert(form, state.clicked, button);
  }
  addEventListener("submit", stopSubmission, true);
  intercept(Element.prototype, "attachShadow", (proceed) => {
    const root = proceed();
    root.addEventListener("submit", stopSubmission, true);
    return root;
  });
  for (const name of ["submit", "requestSubmit"]) {
    intercept(HTMLFormElement.prototype, name, (proceed, _, form) => {
      if (state.letsFormsRun) proceed();
      else forms.divert(form, state.clicked);
    });
  }

  navigation?.addEventListener("navigate", (/** @type {any} */ event) => {
    const { url, sameDocument } = event.destination;
    if (sameDocument) {
      if (!event.hashChange || /#[!/]/.test(url)) report(url, "history");
    } else if (window === top || state.clicked) {
      // Another site's viewer turns its pages within the frame.
      const isShown = [...location.ancestorOrigins].some((origin) => origin !== location.origin);
      report(url, event.downloadRequest === null ? "navigation" : "download", isShown ? "embed" : "");
      const shapeOf = (/** @type {string} */ address) => address.replace(/\d+/g, "");
      const turnsPage = isShown && !event.formData && shapeOf(url) === shapeOf(location.href);
      if (!turnsPage) event.preventDefault();
    }
  });
  for (const name of ["back", "go"]) {
    intercept(History.prototype, name, (proceed) => (navigation?.canGoBack ? proceed() : undefined));
  }

  intercept(HTMLElement.prototype, "click", (proceed, _, link) => {
    if (link.target === "_blank" && link.href) report(link.href, "window");
    return proceed();
  });
  // Scripts often open an empty window first and send it somewhere later.
  intercept(scope, "open", (_, [url]) => {
    const go = (/** @type {unknown} */ target) => report(target, "window");
    const place = Object.defineProperty({ assign: go, replace: go }, "href", { set: go });
    const nothing = () => {};
    const blank = document.implementation.createHTMLDocument();
    go(url);
    // Old pages write a picture into their pop-up.
    Promise.resolve().then(() => findAddresses(report).collectAll(blank));
    return Object.defineProperty(
      { closed: false, document: blank, focus: nothing, blur: nothing, close: nothing, postMessage: nothing },
      "location",
      { get: () => place, set: go },
    );
  });
  for (const name of ["print", "close"]) intercept(scope, name, () => {});
  for (const name of ["RTCPeerConnection", "webkitRTCPeerConnection"]) delete scope[name];

  return Object.assign(state, {
    mayPage: forms.mayPage,
    forms: forms.markup,
    noteControl: forms.noteControl,
  });
}
