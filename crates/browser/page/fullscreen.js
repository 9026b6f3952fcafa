// Grants the full screen, which the browser only does at a real click. Viewers load larger pictures for it.

function offerFullScreen() {
  /** In milliseconds. The reader then leaves it, since it hides the page's other controls. */
  const STAY = 2000;
  /** @type {Element | null} */
  let shown = null;

  /** @param {Element | null} element */
  async function show(element) {
    const target = element ?? shown;
    shown = element;
    // Pages start to listen after they have asked.
    setTimeout(() => target?.dispatchEvent(new Event("fullscreenchange", { bubbles: true, composed: true })));
  }

  Object.defineProperty(Document.prototype, "fullscreenElement", { get: () => shown });
  intercept(Document.prototype, "exitFullscreen", () => show(null));
  intercept(Element.prototype, "requestFullscreen", (_, __, element) => {
    setTimeout(show, STAY, null);
    return show(element);
  });
}
