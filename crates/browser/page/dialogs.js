// Follows a page's dialogs: which lies on top, how it is closed, and which ask for a confirmation.

const MODALS = "dialog:modal,[aria-modal=true]";
const CLOSERS = "[class*=close i],[data-dismiss],[data-bs-dismiss],[command=close]";

/** @param {Dom} dom */
function watchDialogs(dom) {
  /** @type {Element[]} In the order of their opening. */
  let open = [];
  /** @type {WeakSet<Element>} Those that the page has put up by itself, as it does a gate. */
  const unprompted = new WeakSet();
  const isShown = (/** @type {Element} */ each) => each.checkVisibility({ visibilityProperty: true });

  /** @type {WeakSet<Element>} What covered the window before any click, such as an app's frame. */
  const shells = new WeakSet();

  /** A lightbox need not say that it is a dialog. */
  function cover() {
    let at = document.elementFromPoint(innerWidth / 2, innerHeight / 2);
    while (at && getComputedStyle(at).position !== "fixed") at = at.parentElement;
    const { width = 0, height = 0 } = at?.getBoundingClientRect() ?? {};
    const fills = width * height > 0.9 * innerWidth * innerHeight;
    return fills && at?.querySelector("a,button,[role=button]") ? at : undefined;
  }

  /** A few words and no picture, with a button that is styled or named as one that destroys. @param {Element} dialog */
  function asksToDelete(dialog) {
    if (dialog.textContent.trim().length >= 300 || dialog.querySelector("img[src],video,iframe,canvas"))
      return false;
    const buttons = [...dialog.querySelectorAll("button,[role=button]")];
    const deletes = (/** @type {Element} */ button) =>
      /\b(delete|remove)\b/i.test(`${button.className} ${button.textContent}`) ||
      (/danger|destructive/i.test(button.className) && !button.matches(CLOSERS));
    return buttons.length <= 4 && buttons.some(deletes);
  }

  /** What a reader does who finds no button. @param {Element} dialog */
  function pressEscape(dialog) {
    const key = { bubbles: true, cancelable: true, key: "Escape", code: "Escape", keyCode: 27, which: 27 };
    for (const type of ["keydown", "keyup"]) dialog.dispatchEvent(new KeyboardEvent(type, key));
    if (dialog instanceof HTMLDialogElement) dialog.close();
  }

  return {
    /** @param {boolean} hasClicked */
    topmost(hasClicked) {
      const [marked, covering] = [dom.elements(MODALS).filter(isShown), cover()];
      for (const each of hasClicked ? [] : marked) unprompted.add(each);
      if (covering && !hasClicked) shells.add(covering);
      const isUnmarked = (/** @type {Element} */ box) =>
        !shells.has(box) && !marked.some((each) => each.contains(box) || box.contains(each));
      const shown = covering && isUnmarked(covering) ? [...marked, covering] : marked;
      open = [...new Set([...open.filter((each) => shown.includes(each)), ...shown])];
      return open.at(-1);
    },

    /** What the page has laid over its own text, unasked, and is still there. */
    barrier() {
      const imposed = open.findLast((each) => unprompted.has(each)) ?? cover();
      const isImposed = imposed && (unprompted.has(imposed) || shells.has(imposed));
      return isImposed && hasTextBeside(imposed) ? imposed : undefined;
    },

    /** A gate is not left without an answer. @param {Element | undefined} dialog @returns {Move[]} */
    waysOut: (dialog) =>
      dialog && !unprompted.has(dialog)
        ? [{ element: dialog, way: "escape", turns: true, make: () => pressEscape(dialog) }]
        : [],

    /** Those that ask whether a click was meant, or wait to. @param {boolean} hasClicked */
    questions(hasClicked) {
      const all = dom
        .elements("dialog,[role=dialog],[role=alertdialog],[aria-modal=true],.modal")
        .filter((each) => each.role === "alertdialog" || asksToDelete(each));
      for (const each of hasClicked ? [] : all.filter(isShown)) unprompted.add(each);
      return all.filter((each) => !unprompted.has(each));
    },
  };
}
