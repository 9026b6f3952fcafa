// Keeps the page where it is: whatever would leave it, or submit a form, is reported and cancelled.
// The driver refuses the same things again at the network, where a page cannot interfere.

/** @param {Reporter} report @param {boolean} postsBack Whether pagers that are posted forms may be worked. */
function guardPage(report, postsBack) {
  const navigation = scope.navigation;
  // A check's search may run a form's scripts. Where the form then leads is cancelled like any navigation.
  const state = { clicked: false, letsFormsRun: false };

  /** @param {HTMLFormElement} form */
  function refuse(form) {
    // A field named "action" or "method" hides the form's own property.
    const attribute = (/** @type {string} */ name) => Element.prototype.getAttribute.call(form, name);
    const method = attribute("method")?.toUpperCase();
    if (method !== "DIALOG")
      report(attribute("action") || location.href, "form", method === "POST" ? method : "GET");
  }
  /** Sends it as a script would, so that the driver decides and the page stays. @param {HTMLFormElement} form @param {HTMLElement | null} [button] */
  async function post(form, button) {
    const body = new URLSearchParams(/** @type {any} */ (new FormData(form, button)));
    const answer = await fetch(Element.prototype.getAttribute.call(form, "action") || location.href, {
      method: "POST",
      body,
    });
    return answer.ok ? new DOMParser().parseFromString(await answer.text(), "text/html") : undefined;
  }
  /** ASP.NET's way. @param {HTMLFormElement} form */
  async function postBack(form) {
    const next = (await post(form))?.querySelector("#__EVENTTARGET,[name=__EVENTTARGET]")?.closest("form");
    if (next) form.innerHTML = next.innerHTML;
  }
  /** @param {Element} button */
  const mayPage = (button) =>
    postsBack &&
    button.matches(
      "form[method=post i]:not(:has(select,textarea,input:not([type=hidden],[type=submit]))) :is(button:not([type]),[type=submit]):not([formaction])",
    );
  /** @param {Event} event */
  function stopSubmission(event) {
    if (state.letsFormsRun) return;
    event.preventDefault();
    const [form, button] = [event.target, /** @type {SubmitEvent} */ (event).submitter];
    if (form instanceof HTMLFormElement && holdsSettings(form)) return;
    event.stopImmediatePropagation();
    if (!(form instanceof HTMLFormElement)) return;
    if (!button || !mayPage(button)) return refuse(form);
    post(form, button).then(
      (next) => next && document.body.replaceChildren(...next.body.childNodes),
      () => {},
    );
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
      else if (postsBack && form.elements.namedItem("__EVENTTARGET")?.value) postBack(form).catch(() => {});
      else refuse(form);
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
      event.preventDefault();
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

  return Object.assign(state, { mayPage });
}
