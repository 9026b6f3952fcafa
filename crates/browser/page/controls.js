// Finds what can be clicked, by listeners, roles and cursor, and clicks it. The driver chooses which.

/**
 * @typedef {object} Control Its hashes outlast the element, which frameworks rebuild at will.
 * @property {number} group Shared by controls that are built alike.
 * @property {number} label Its words, without digits.
 * @property {number} name Tells it from the rest of its group.
 * @property {number} key Its name and its surroundings, such as the row that it is in.
 * @property {boolean} link It has an address, which is collected without a click.
 * @property {boolean} visible
 * @property {boolean} navigation It stands in a menu, a header or a footer.
 * @property {boolean} [door] It is on show in a dialog or on a bare page, and so may be a gate's.
 * @property {boolean} [alone] The page has nothing else to offer.
 * @property {boolean} [locale] It would be a door, but only offers a language or a region.
 */

const POINTER = { bubbles: true, cancelable: true, composed: true, view: window, pointerType: "mouse" };

/** All that a mouse does before the click. @param {Element} element @param {MouseEventInit} [at] */
function press(element, at) {
  for (const step of ["over", "enter", "down", "up"]) {
    const init = { ...POINTER, ...at, bubbles: step !== "enter" };
    element.dispatchEvent(new PointerEvent(`pointer${step}`, { ...init, isPrimary: true }));
    element.dispatchEvent(new MouseEvent(`mouse${step}`, init));
  }
}

/** @param {Dom} dom */
function findControls(dom) {
  const PRESSES = ["click", "mousedown", "mouseup", "pointerdown", "pointerup", "touchstart", "touchend"];
  const HOVERS = ["mouseenter", "mouseover", "pointerenter"];
  const ROLES = "button link tab menuitem option treeitem switch".split(" ").map((role) => `[role=${role}]`);
  const INTERACTIVE = `${ROLES},a,button,[type=button],[aria-expanded],[aria-controls],[popovertarget],[commandfor],[tabindex="0"]`;
  const FIELDS = "input:not([type=button],[type=submit],[type=hidden]),select,textarea";
  /** Entering one often loads its code and its index. */
  const SEARCH =
    "input:is([type=search],[role=searchbox],[class*=search i]):not([type=hidden],[type=submit],[type=image],[type=checkbox])";
  const TYPED =
    "input:not([type=button],[type=submit],[type=hidden],[type=radio],[type=checkbox],[type=range]),textarea";
  const UNTOUCHED = `html,body,form,option,label,video,audio,[type=reset],${FIELDS},:disabled,[aria-disabled=true]`;
  const NO_DOORS = "option,html,body,audio,video,[type=checkbox],[type=radio],[type=range]";
  const NAVIGATION = "nav,header,footer,[role=navigation],[role=banner],[role=menubar]";
  const STATE_CLASS = /active|current|selected|open|show|expanded|collapsed|hover|focus|odd|even/;
  /** @type {WeakSet<EventTarget>} */
  const pressed = new WeakSet();
  /** @type {WeakSet<EventTarget>} */
  const hovered = new WeakSet();
  /** @type {WeakSet<EventTarget>} */
  const changed = new WeakSet();
  /** @type {Set<string>} What delegating listeners test their events' targets against. */
  const selectors = new Set();
  /** @type {WeakSet<object>} */
  const studied = new WeakSet();
  /** @type {WeakMap<Element, {pointer: boolean, hasData: boolean}>} */
  const traits = new WeakMap();
  /** @type {Element[]} */
  let listed = [];
  /** @type {Set<Element>} Those that had a listener of their own at the last listing. */
  const listeners = new Set();
  let routesByHash = false;
  const gestures = findGestures(dom, isScripted);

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
    if (type === "change" || type === "input") changed.add(self ?? window);
    if (type === "hashchange" || type === "popstate") routesByHash = true;
    return result;
  });

  /** Solid and Svelte keep delegated handlers in properties of their own. @param {any} target */
  const listens = (target) =>
    pressed.has(target) ||
    target.$$click ||
    target.__click ||
    target.onclick ||
    target.onmousedown ||
    target.onmouseup ||
    target.onpointerdown ||
    target.onmouseover ||
    target.onmouseenter;

  /** @param {Element} element @returns {Element | null} */
  const parentOf = (element) =>
    element.parentElement ?? /** @type {any} */ (element.parentNode)?.host ?? null;

  /** What is dear to find out is looked up once. @param {Element} element */
  function traitsOf(element) {
    let known = traits.get(element);
    if (!known) {
      const hasData = element.getAttributeNames().some((name) => /^data-(?!v-)/.test(name));
      known = { pointer: getComputedStyle(element).cursor === "pointer", hasData };
      traits.set(element, known);
    }
    return known;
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

  /** A script hears of a choice in it, and it is no part of a form to fill in. @param {any} menu */
  function isScripted(menu) {
    if (menu.disabled || menu.multiple || menu.form?.querySelector(TYPED)) return false;
    for (let at = /** @type {any} */ (menu); at; at = at.parentNode ?? at.host ?? at.defaultView) {
      if (changed.has(at) || at.onchange || at.oninput) return true;
    }
    return goButtonOf(menu) !== undefined;
  }

  /** The scripted button right behind a drop-down. @param {Element | null} menu */
  function goButtonOf(menu) {
    const next = menu?.nextElementSibling;
    const isGo = next instanceof HTMLElement && next.matches("button,[type=button]") && listens(next);
    return isGo && !worksForm(next) ? next : undefined;
  }

  /** The choices in drop-downs that have yet to be made. */
  function options() {
    const menus = /** @type {HTMLSelectElement[]} */ (dom.elements("select")).filter(isScripted);
    return menus.flatMap((menu) =>
      [...menu.options].filter((each) => !each.selected && !each.disabled && each.value),
    );
  }

  /** Something besides its address suggests that a script works this link. @param {Element} link */
  const isMarked = (link) =>
    listens(link) ||
    link.getAttributeNames().some((name) => /^(aria-(controls|expanded)|data-(?!v-))/.test(name)) ||
    /^(button|tab|menuitem)$/.test(link.role ?? "") ||
    [...selectors].some((selector) => /[.#]|\[(?!href)/.test(selector) && link.matches(selector));

  /** It leads to a part of this page that is on show. @param {Element} element */
  function isJump(element) {
    const href = element.localName === "a" ? element.getAttribute("href") : null;
    const name = href?.[0] === "#" ? href.slice(1) : "";
    const target = name ? (document.getElementById(name) ?? document.anchors.namedItem(name)) : null;
    return target?.checkVisibility({ visibilityProperty: true }) ?? false;
  }

  /** @param {Element} element @param {boolean} delegated @param {Set<Element>} wanted */
  function isControl(element, delegated, wanted) {
    if (listeners.has(element) || hovered.has(element) || gestures.wantsTwoClicks(element)) return true;
    const tag = element.localName;
    if (tag === "summary") return true;
    const href = tag === "a" ? element.getAttribute("href") : null;
    if (href !== null) {
      if (/^\s*javascript:/i.test(href)) return true;
      if (href.length > 1 && href[0] === "#" && (routesByHash || onhashchange)) {
        if (!document.getElementById(href.slice(1))) return true;
      }
      if (!delegated || /** @type {HTMLAnchorElement} */ (element).origin !== location.origin) return false;
      return !isJump(element) || isMarked(element);
    }
    if (!delegated) return element.matches("[popovertarget],[commandfor]");
    // Old pages mark the targets of their links with <a name>.
    if (tag === "a" && element.hasAttribute("name") && !traitsOf(element).pointer) return false;
    if (wanted.has(element)) return true;
    const { pointer, hasData } = traitsOf(element);
    const parent = parentOf(element);
    if (!parent) return false;
    const suggestive = pointer
      ? !traitsOf(parent).pointer
      : (listeners.has(parent) && parent !== document.body && parent.childElementCount > 1) ||
        (hasData && element.childElementCount < 3);
    return suggestive && !parent.closest("a,button,svg");
  }

  /** @param {Element | null} element */
  function build(element) {
    const classes = [...(element?.classList ?? [])].filter((name) => !STATE_CLASS.test(name));
    return `${element?.localName}.${classes.join(".")}`.replace(/\d+/g, "");
  }

  /** @param {Element} element */
  function groupOf(element) {
    const [parent, link] = [build(parentOf(element)), isLink(element)];
    // Ordinary links are alike whatever kind of element they stand in.
    const setting = link && !isMarked(element) ? parent.slice(parent.indexOf(".")) : parent;
    return `${setting}>${build(element)} ${link}`;
  }

  /**
   * Controls that hold others and have no like, such as an app's root. They stay the same whatever they show.
   * @param {Element[]} elements @param {string[]} groups
   */
  function loneWrappers(elements, groups) {
    /** @type {Set<Element>} */
    const holders = new Set();
    for (const element of elements) {
      for (let up = parentOf(element); up && !holders.has(up); up = parentOf(up)) holders.add(up);
    }
    const isAlone = (/** @type {string} */ group) => groups.indexOf(group) === groups.lastIndexOf(group);
    return new Set(elements.filter((element, index) => holders.has(element) && isAlone(groups[index])));
  }

  /** @param {Element[]} elements @param {ReturnType<typeof findDoors>} doors @returns {Control[]} */
  function describe(elements, { standingOf }) {
    /** @type {Map<Element, string>} */
    const texts = new Map();
    const textOf = (/** @type {Element} */ element) => {
      if (!texts.has(element)) texts.set(element, (element.textContent ?? "").trim().slice(0, 120));
      return texts.get(element) ?? "";
    };
    /** @type {Map<string, number>} */
    const twins = new Map();
    const groups = elements.map(groupOf);
    const wrappers = loneWrappers(elements, groups);
    return elements.map((element, index) => {
      const [group, link] = [groups[index], isLink(element)];
      const isWrapper = wrappers.has(element) || element.matches("html,body");
      const text = isWrapper ? "" : textOf(element.closest("label") ?? element);
      const label = (text || (element.getAttribute("aria-label") ?? "")).replace(/\d+/g, "");
      const ordinal = twins.get(group + label) ?? 0;
      twins.set(group + label, ordinal + 1);
      let around = isWrapper ? null : parentOf(element);
      while (around && textOf(around) === text) around = parentOf(around);
      const name = `${group} ${label} ${ordinal}`;
      const data = [...element.attributes].filter((each) => /^(href|id|data-.*)$/.test(each.name));
      const key = `${name} ${text} ${data.map((each) => each.value)} ${around ? textOf(around) : ""}`;
      const visible = (element.closest("select") ?? element).checkVisibility({ visibilityProperty: true });
      const navigation = element.closest(NAVIGATION) !== null && !element.closest("article,main");
      const hashes = { group: hash(group), label: hash(label), name: hash(name), key: hash(key) };
      const mayBeDoor = visible && (!link || listeners.has(element)) && !element.matches(NO_DOORS);
      return { ...hashes, link, visible, navigation, ...(mayBeDoor && standingOf(element)) };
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
      /** @param {Element} element */
      const isHeardAbove = (element) => {
        const parent = element.parentElement;
        return parent
          ? heard.has(parent)
          : heard.has(parentOf(element)) || pressed.has(element.getRootNode());
      };
      listeners.clear();
      for (const element of all) {
        const own = listens(element);
        if (own) {
          listeners.add(element);
          studyDelegates(element);
        }
        if (own || everywhere || isHeardAbove(element)) heard.add(element);
      }
      const wanted = new Set(dom.elements(`:is(${[INTERACTIVE, ...selectors]})`));
      listed = all.filter(
        (each) => isControl(each, heard.has(each), wanted) && !each.matches(UNTOUCHED) && !worksForm(each),
      );
      const shunned = dom.elements(NOT_FOR_ROBOTS).filter((each) => !each.matches("html,body,main"));
      const doors = findDoors(parentOf);
      const others = gestures.targets(doors.isInDialog);
      listed = [...listed, ...options(), ...dom.elements(SEARCH), ...others].filter(
        (each) => !shunned.some((holder) => holder.contains(each)),
      );
      // Links are only sampled, so they give way when there are too many controls.
      listed = listed.sort((a, b) => Number(isLink(a)) - Number(isLink(b))).slice(0, 3000);
      return describe(listed, doors);
    },

    /** @param {number} index Into the last list. */
    at: (index) => listed[index],

    /** @param {number} index Into the last list. */
    click(index) {
      const element = listed[index];
      if (element instanceof HTMLOptionElement) {
        element.selected = true;
        tellOfChange(element.closest("select"));
        goButtonOf(element.closest("select"))?.click();
        return;
      }
      if (!element || gestures.make(element)) return;
      press(element);
      if (element.matches(SEARCH)) {
        for (const type of ["focus", "focusin"])
          element.dispatchEvent(new FocusEvent(type, { bubbles: type !== "focus" }));
        return;
      }
      element.dispatchEvent(new PointerEvent("click", { ...POINTER, detail: 1 }));
      if (gestures.wantsTwoClicks(element))
        element.dispatchEvent(new MouseEvent("dblclick", { ...POINTER, detail: 2 }));
    },
  };
}
