// Follows a page's dialogs: which lies on top, and which ask for a confirmation.

const MODALS = "dialog:modal,[aria-modal=true]";

/** @param {Dom} dom */
function watchDialogs(dom) {
  /** @type {Element[]} In the order of their opening. */
  let open = [];
  /** @type {WeakSet<Element>} Those that the page has put up by itself, as it does a gate. */
  const unprompted = new WeakSet();
  const isShown = (/** @type {Element} */ each) => each.checkVisibility({ visibilityProperty: true });

  return {
    topmost() {
      const shown = dom.elements(MODALS).filter(isShown);
      open = [...new Set([...open.filter((each) => shown.includes(each)), ...shown])];
      return open.at(-1);
    },

    /** Those that ask whether a click was meant, or wait to. @param {boolean} hasClicked */
    questions(hasClicked) {
      const all = dom.elements("[role=alertdialog]");
      for (const each of hasClicked ? [] : all.filter(isShown)) unprompted.add(each);
      return all.filter((each) => !unprompted.has(each));
    },
  };
}
