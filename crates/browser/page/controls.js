// Finds what can be clicked, by listeners, roles and cursor, and clicks it. The driver chooses which.

/**
 * @typedef {object} Control Its hashes outlast the element, which frameworks rebuild at will.
 * @property {number} group Shared by controls that are built alike.
 * @property {number} label Its words, without digits.
 * @property {number} name Tells it from the rest of its group.
 * @property {number} key Its name and its surroundings, such as the row that it is in.
 * @property {boolean} link It has an address, which is collected without a click.
 * @property {boolean} visible
 */

/** @param {Dom} dom */
function findControls(dom) {
  const PRESSES = ["click", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart", "touchend"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter"];
  const HANDLERS = ["onclick", "onmousedown", "onmouseup", "onpointerdown", "onmouseover", "onmouseenter"];
  const ROLES = "button link tab menuitem option treeitem switch".split(" ").map((role) => `[role=${role}]`);
  const INTERACTIVE = `${ROLES},a,button,[type=button],[aria-expanded],[aria-controls],[tabindex="0"]`;
  const FIELDS = "input:not([type=button],[type=submit],[type=hidden]),select,textarea";
  const UNTOUCHED = `html,body,form,option,label,video,audio,[type=reset],${FIELDS},:disabled,[aria-disabled=true]`;
  const STATE_CLASS = /active|current|selected|open|show|expanded|collapsed|hover|focus|odd|even/;
  /** @type {WeakSet<EventTarget>} */
  const pressed = new WeakSet();
  /** @type {WeakSet<EventTarget>} */
  const hovered = new WeakSet();
  /** @type {Set<string>} What delegating listeners test their events' targets against. */
  const selectors = new Set();
  /** @type {WeakSet<object>} */
  const studied = new WeakSet();
  /** @type {WeakMap<Element, boolean>} */
  const pointers = new WeakMap();
  /** @type {Element[]} */
  let listed = [];
  let routesByHash = false;

  /** @param {unknown} listener */
  function study(listener) {
    if (typeof listener !== "function" || studied.has(listener)) return;
    studied.add(listener);
    const source = Function.prototype.toString.call(listener).slice(0, 5000);
    for (const [, test, , text] of source.matchAll(/\.(closest|matches|contains)\((["'`])(.{1,100}?)\2\)/g)) {
      admit(test === "contains" ? `.${text}` : text);
    }
  }

  /** @param {string | undefined} selector */
  function admit(selector) {
    if (selector && !selectors.has(selector) && CSS.supports(`selector(:is(${selector}))`))
      selectors.add(selector);
  }

  intercept(EventTarget.prototype, "addEventListener", (proceed, [type, listener], self) => {
    const result = proceed();
    if (PRESSES.includes(type)) {
      pressed.add(self ?? window);
      study(listener);
      dom.tally.changes++;
    }
    if (HOVERS.includes(type)) hovered.add(self ?? window);
    if (type === "hashchange" || type === "popstate") routesByHash = true;
    return result;
  });

  /** Solid and Svelte keep delegated handlers in properties of their own. @param {any} target */
  const listens = (target) =>
    pressed.has(target) || target.$$click || target.__click || HANDLERS.some((name) => target[name]);

  /** @param {Element} element @returns {Element | null} */
  const parentOf = (element) =>
    element.parentElement ?? /** @type {any} */ (element.parentNode)?.host ?? null;

  /** @param {Element | null} element */
  function hasPointer(element) {
    if (!element) return false;
    if (!pointers.has(element)) pointers.set(element, getComputedStyle(element).cursor === "pointer");
    return pointers.get(element);
  }

  /** @param {Element} element */
  function isLink(element) {
    const href = element.localName === "a" ? element.getAttribute("href") : null;
    return href !== null && !/^\s*(#|javascript:|$)/i.test(href);
  }

  /** A click on it, or on something inside it, would fill in or send a form. @param {Element} element */
  function worksForm(element) {
    if (element.closest("label,select,[contenteditable=true]")) return true;
    const button = /** @type {HTMLButtonElement | null} */ (element.closest("button,input"));
    if (!button?.form || button.type === "button") return false;
    return !listens(button) || button.form.querySelector(FIELDS) !== null;
  }

  /** @param {Element} element @param {boolean} delegated @param {string} wanted */
  function isControl(element, delegated, wanted) {
    if (listens(element) || hovered.has(element)) return true;
    if (element.localName === "summary") return true;
    const href = element.localName === "a" ? element.getAttribute("href") : null;
    if (href !== null) {
      if (/^\s*javascript:/i.test(href)) return true;
      if (href.length > 1 && href[0] === "#" && (routesByHash || onhashchange)) {
        if (!document.getElementById(href.slice(1))) return true;
      }
      return delegated && /** @type {HTMLAnchorElement} */ (element).origin === location.origin;
    }
    if (element.matches("[popovertarget],[commandfor]")) return true;
    if (!delegated) return false;
    if (element.matches(wanted)) return true;
    const parent = parentOf(element);
    if (!parent || parent.closest("a,button,svg")) return false;
    if (hasPointer(element)) return !hasPointer(parent);
    if (parent !== document.body && parent.childElementCount > 1 && listens(parent)) return true;
    return (
      element.childElementCount < 3 && element.getAttributeNames().some((name) => /^data-(?!v-)/.test(name))
    );
  }

  /** @param {Element | null} element */
  function build(element) {
    const classes = [...(element?.classList ?? [])].filter((name) => !STATE_CLASS.test(name));
    return `${element?.localName}.${classes.join(".")}`.replace(/\d+/g, "");
  }

  /** @param {Element[]} elements @returns {Control[]} */
  function describe(elements) {
    /** @type {Map<Element, string>} */
    const texts = new Map();
    const textOf = (/** @type {Element} */ element) => {
      if (!texts.has(element)) texts.set(element, (element.textContent ?? "").trim().slice(0, 120));
      return texts.get(element) ?? "";
    };
    /** @type {Map<string, number>} */
    const twins = new Map();
    return elements.map((element) => {
      const [text, link] = [textOf(element), isLink(element)];
      const group = `${build(parentOf(element))}>${build(element)} ${link}`;
      const label = (text || (element.getAttribute("aria-label") ?? "")).replace(/\d+/g, "");
      const ordinal = twins.get(group + label) ?? 0;
      twins.set(group + label, ordinal + 1);
      let around = parentOf(element);
      while (around && textOf(around) === text) around = parentOf(around);
      const name = `${group} ${label} ${ordinal}`;
      const data = [...element.attributes].filter((each) => /^(href|id|data-.*)$/.test(each.name));
      const key = `${name} ${text} ${data.map((each) => each.value)} ${around ? textOf(around) : ""}`;
      const visible = element.checkVisibility({ visibilityProperty: true });
      return { group: hash(group), label: hash(label), name: hash(name), key: hash(key), link, visible };
    });
  }

  /** @param {any} target */
  function studyDelegates(target) {
    study(target.onclick);
    for (const handler of scope.jQuery?._data?.(target, "events")?.click ?? []) admit(handler.selector);
  }

  return {
    list() {
      const all = dom.elements();
      const everywhere = listens(window) || listens(document);
      studyDelegates(document);
      /** @type {Set<Element | null>} Elements from which a click reaches a listener. */
      const heard = new Set();
      for (const element of all) {
        const own = listens(element);
        if (own) studyDelegates(element);
        const root = element.parentElement ? null : element.parentNode;
        if (own || everywhere || heard.has(parentOf(element)) || (root && pressed.has(root)))
          heard.add(element);
      }
      const wanted = `:is(${[INTERACTIVE, ...selectors]})`;
      listed = all.filter(
        (each) => isControl(each, heard.has(each), wanted) && !each.matches(UNTOUCHED) && !worksForm(each),
      );
      // Links are only sampled, so they give way when there are too many controls.
      listed = listed.sort((a, b) => Number(isLink(a)) - Number(isLink(b))).slice(0, 3000);
      return describe(listed);
    },

    /** @param {number} index Into the last list. */
    click(index) {
      const element = listed[index];
      const init = { bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse" };
      for (const step of ["over", "enter", "down", "up"]) {
        const bubbles = step !== "enter";
        element?.dispatchEvent(new PointerEvent(`pointer${step}`, { ...init, bubbles, isPrimary: true }));
        element?.dispatchEvent(new MouseEvent(`mouse${step}`, { ...init, bubbles }));
      }
      element?.dispatchEvent(new PointerEvent("click", { ...init, detail: 1 }));
    },
  };
}
