// For a check: finds a page's search box, and types one of the page's own words into it.

/** @param {Dom} dom */
function findSearch(dom) {
  const named = (/** @type {string} */ names) => names.split(" ").map((name) => `[${name}*=search i]`);
  const FIELD = "input:is(:not([type]),[type=text],[type=search]):not(:disabled,[readonly])";
  const BOX = `${FIELD}:is([type=search],[role=searchbox],[name=q],[name=query],[name=s],${named(
    "name id class placeholder aria-label",
  )},:is(search,[role=search],form:is(${named("id class action")})) *)`;
  const OPENER = `:is(button,[role=button]):is(${named("id class title aria-label")}):not(form *)`;

  /** @param {string} selector */
  const shown = (selector) =>
    /** @type {HTMLInputElement | undefined} */ (
      dom.elements(selector).find((each) => each.checkVisibility({ visibilityProperty: true }))
    );

  /** A script may have put another box in the place of the one that was entered. */
  function box() {
    const active = document.activeElement;
    return active instanceof HTMLInputElement && active.matches(BOX) ? active : shown(BOX);
  }

  /** The longest word of the heading is one that the site's index should have. */
  function word() {
    const headings = ["main h1,article h1,[role=main] h1", "h1", "title", "p"];
    for (const text of headings.map((each) => document.querySelector(each)?.textContent ?? "")) {
      const words = [...new Intl.Segmenter(undefined, { granularity: "word" }).segment(text.slice(0, 500))]
        .map(({ segment }) => segment.toLowerCase())
        .filter((each) => /^([\p{L}\p{M}]{4,30}|[\p{Lo}\p{M}]{2,30})$/u.test(each));
      if (words.length > 0) return words.sort((a, b) => b.length - a.length)[0];
    }
    return "archive";
  }

  /** @param {Element} field @param {string} type @param {string} key @param {number} keyCode */
  function strike(field, type, key, keyCode) {
    const init = { bubbles: true, cancelable: true, composed: true, key, keyCode, which: keyCode };
    return field.dispatchEvent(new KeyboardEvent(type, init));
  }

  return {
    /** The word to search for, if the page has a search. */
    searchWord: () => (shown(BOX) || shown(OPENER) ? word() : null),

    /** Brings up a box that waits behind a button. */
    openSearch() {
      if (!shown(BOX)) shown(OPENER)?.click();
    },

    enterSearch() {
      const field = box();
      if (field) press(field);
      field?.focus();
      return Boolean(field);
    },

    /** All at once, so that whatever is asked of a server has the whole word. @param {string} text */
    type(text) {
      const field = box();
      if (!field) return;
      const key = text.slice(-1);
      const code = key.toUpperCase().charCodeAt(0);
      field.focus();
      field.select();
      strike(field, "keydown", key, code);
      document.execCommand("insertText", false, text);
      strike(field, "keyup", key, code);
    },

    pressEnter() {
      const field = box();
      if (!field) return;
      const submits = ["keydown", "keypress"].every((type) => strike(field, type, "Enter", 13));
      if (submits) field.dispatchEvent(new Event("change", { bubbles: true }));
      if (submits && field.form) HTMLFormElement.prototype.requestSubmit.call(field.form);
      strike(field, "keyup", "Enter", 13);
    },
  };
}
