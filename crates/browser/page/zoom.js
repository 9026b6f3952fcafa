// For a check: finds the viewers of maps and large pictures, and zooms into them.

/** @param {Dom} dom */
function findViewers(dom) {
  const MOST = 2;
  const ZOOM_IN = ["class", "id", "title", "aria-label"]
    .flatMap((name) => ["zoom-in", "zoom_in", "zoomin", "zoom in"].map((words) => `[${name}*="${words}" i]`))
    .join(",");
  /** @type {WeakSet<EventTarget>} Those that can keep the wheel from scrolling the page. */
  const wheeled = new WeakSet();
  /** @type {WeakSet<EventTarget>} */
  const doubled = new WeakSet();

  intercept(EventTarget.prototype, "addEventListener", (proceed, [type, , options], self) => {
    if (/^(mouse)?wheel$/.test(type) && !options?.passive) wheeled.add(self ?? window);
    if (type === "dblclick") doubled.add(self ?? window);
    return proceed();
  });

  /** @param {any} element */
  function isViewer(element) {
    // An app's root listens to everything, but only a viewer also clips what it holds.
    const clips = () => /hidden|clip/.test(getComputedStyle(element).overflow);
    const listens =
      wheeled.has(element) || element.onwheel || ((doubled.has(element) || element.ondblclick) && clips());
    if (!(listens || element.localName === "canvas") || element.matches("html,body")) return false;
    const { width, height } = element.getBoundingClientRect();
    return width >= 200 && height >= 150;
  }

  function viewers() {
    const all = dom.elements().filter(isViewer);
    return all.filter((each) => !all.some((outer) => outer !== each && outer.contains(each))).slice(0, MOST);
  }

  /** What a pointer in the middle of a viewer is over, and where that is. @param {Element} viewer */
  function aim(viewer) {
    viewer.scrollIntoView({ block: "center", behavior: "instant" });
    const box = viewer.getBoundingClientRect();
    const [clientX, clientY] = [box.left + box.width / 2, box.top + box.height / 2];
    const target = document.elementsFromPoint(clientX, clientY).find((each) => viewer.contains(each));
    return { target: target ?? viewer, at: { clientX, clientY } };
  }

  /** The button that is in a viewer, or beside it. @param {Element} viewer */
  function buttonOf(viewer) {
    const around = viewer.parentElement?.parentElement ?? viewer;
    return [...around.querySelectorAll(ZOOM_IN)].find((each) => !each.contains(viewer));
  }

  return {
    hasViewer: () => viewers().length > 0,

    /** One notch, since viewers ignore those that follow at once. */
    turnWheel() {
      for (const { target, at } of viewers().map(aim)) {
        const init = { bubbles: true, cancelable: true, composed: true, view: window, deltaY: -120, ...at };
        target.dispatchEvent(new WheelEvent("wheel", init));
      }
    },

    /** Many viewers leave the wheel to the page. */
    pressZoom() {
      for (const viewer of viewers()) {
        const button = buttonOf(viewer);
        const { target, at } = aim(button ?? viewer);
        for (const detail of button ? [1] : [1, 2]) {
          press(target, at);
          target.dispatchEvent(new PointerEvent("click", { ...POINTER, ...at, detail }));
        }
        if (!button) target.dispatchEvent(new MouseEvent("dblclick", { ...POINTER, ...at, detail: 2 }));
      }
    },
  };
}
