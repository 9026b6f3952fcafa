// What a reader does to a page other than click on it: the arrow key, the wheel, a slider, a tick, and listening to the end.

/** @param {Element | null} field */
function tellOfChange(field) {
  for (const type of ["input", "change"]) field?.dispatchEvent(new Event(type, { bubbles: true }));
}

/** @param {Dom} dom @param {(field: Element) => boolean} isScripted */
function findGestures(dom, isScripted) {
  const TYPES = ["keydown", "keyup", "wheel", "ended", "dblclick"];
  /** @type {Map<string, WeakSet<EventTarget>>} */
  const listening = new Map(TYPES.map((type) => [type, new WeakSet()]));
  intercept(EventTarget.prototype, "addEventListener", (proceed, [type], self) => {
    listening.get(type)?.add(self ?? window);
    return proceed();
  });

  /** @param {any} target @param {string} type */
  const hears = (target, type) =>
    Boolean(target && (listening.get(type)?.has(target) || target[`on${type}`]));
  /** @param {string} type */
  const pageHears = (type) => [window, document, document.body].some((each) => hears(each, type));

  /** A filter or a slider. A box that stands alone, or in a dialog, is rather one to agree to something. @param {HTMLInputElement} field */
  function choosesContent(field) {
    const around = field.parentElement?.parentElement?.parentElement ?? document.body;
    const isAmongOthers = () => around.querySelectorAll(`input[type=${field.type}]`).length > 1;
    const isOnShow = () => [field, ...(field.labels ?? [])].some((each) => each.checkVisibility());
    const isOpen = field.type === "range" || (!field.checked && isAmongOthers());
    return isOpen && field.form?.method !== "post" && isScripted(field) && isOnShow();
  }

  return {
    /** The root element stands for the arrow key, and the body for the wheel. @param {(field: Element) => boolean} isInDialog */
    targets(isInDialog) {
      const { body, documentElement: root } = document;
      const fields = /** @type {HTMLInputElement[]} */ (
        dom.elements("input:is([type=checkbox],[type=radio],[type=range])")
      );
      return [
        ...fields.filter((each) => choosesContent(each) && !isInDialog(each)),
        ...dom.elements("audio,video").filter((each) => hears(each, "ended")),
        ...(body && (pageHears("keydown") || pageHears("keyup")) ? [root] : []),
        ...(body && pageHears("wheel") && root.scrollHeight <= innerHeight + 8 ? [body] : []),
      ];
    },

    /** @param {Element} element */
    wantsTwoClicks: (element) => hears(element, "dblclick"),

    /** @param {Element} element @returns {boolean} Whether it is a target of one. */
    make(element) {
      const event = { bubbles: true, cancelable: true };
      if (element === document.documentElement) {
        const key = { ...event, key: "ArrowRight", code: "ArrowRight", keyCode: 39, which: 39 };
        for (const type of ["keydown", "keyup"]) document.body.dispatchEvent(new KeyboardEvent(type, key));
      } else if (element === document.body) {
        element.dispatchEvent(new WheelEvent("wheel", { ...event, deltaY: 120 }));
      } else if (element instanceof HTMLMediaElement) {
        element.dispatchEvent(new Event("ended"));
      } else if (element.matches("input[type=range]")) {
        const slider = /** @type {HTMLInputElement} */ (element);
        const next =
          slider.value === (slider.max || "100")
            ? slider.min || "0"
            : `${Number(slider.value) + (Number(slider.step) || 1)}`;
        // React watches the element's own property, and would take the event for its own doing.
        Reflect.set(HTMLInputElement.prototype, "value", next, slider);
        tellOfChange(slider);
      } else {
        return false;
      }
      return true;
    },
  };
}
