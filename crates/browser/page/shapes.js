// Tells the odd ones among controls that are built alike, such as the one fold that holds a film.

function findShapes() {
  const HOLDERS = "div,figure,img,iframe,video,audio,canvas,table";
  const MOST_HOLDERS = 20;
  const IDLE_ATTRIBUTES = /^(class|id|style|title|alt|hidden|aria-.*)$/;
  /** @type {WeakMap<Element, number>} As it was before any click. */
  const known = new WeakMap();

  /** @param {Element} element */
  const outlineOf = (element) =>
    `${element.getAttributeNames().filter((name) => !IDLE_ATTRIBUTES.test(name))} ${element.getAttribute("rel")}`;

  /** What it may unfold. @param {Element} control @param {Element | null} row That has no other of its kind. */
  function panelOf(control, row) {
    const named = control.getAttribute("aria-controls") ?? control.getAttribute("href")?.slice(1);
    const heading = control.parentElement?.childElementCount === 1 ? control.parentElement : control;
    return (named && document.getElementById(named)) || row || heading.nextElementSibling;
  }

  /** @param {Element} control @param {Element | null} row @param {boolean} isLink */
  return (control, row, isLink) => {
    if (!known.has(control)) {
      const holders = [...((!isLink && panelOf(control, row)?.querySelectorAll(HOLDERS)) || [])];
      const parts = holders
        .slice(0, MOST_HOLDERS)
        .map((each) => `${each.localName} ${each.classList[0]} ${outlineOf(each)}`.replace(/\d+/g, ""));
      known.set(control, hash(`${outlineOf(control)} ${[...new Set(parts)]}`));
    }
    return known.get(control) ?? 0;
  };
}
