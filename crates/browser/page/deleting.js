// Tells the links and dialogs that ask whether something is to be deleted.

/** @param {string} stems How the words for that start, parted by white space. */
function findDeletions(stems) {
  const words = new RegExp(`(?<!\\p{Ll})(${stems.trim().split(/\s+/).join("|")})`, "u");
  const speaksOfIt = (/** @type {string} */ text) => words.test(text.toLowerCase());

  return {
    /** With another method than GET, its address is the item's own. @param {Element} link */
    isLink(link) {
      const question =
        link.getAttribute("onclick")?.match(/confirm\(.*/s)?.[0] ?? link.getAttribute("data-confirm");
      return question !== null && speaksOfIt(question) && !link.hasAttribute("data-method");
    },

    /** A few words and no picture: such a question, or a button that is styled or named as one that destroys. @param {Element} dialog */
    isDialog(dialog) {
      const text = dialog.textContent.trim();
      if (text.length >= 300 || dialog.querySelector("img[src],video,iframe,canvas")) return false;
      const buttons = [...dialog.querySelectorAll("button,[role=button]")];
      const deletes = (/** @type {Element} */ button) =>
        speaksOfIt(`${button.className} ${button.textContent}`) ||
        (/danger|destructive/i.test(button.className) && !button.matches(CLOSERS));
      return buttons.length <= 4 && (buttons.some(deletes) || (/[?？؟]/.test(text) && speaksOfIt(text)));
    },
  };
}

/** @typedef {ReturnType<typeof findDeletions>} Deletions */
