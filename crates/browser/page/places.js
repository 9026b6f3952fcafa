// Says where an element stands, in terms that do not change when other parts of the page open and close.

/** For one listing. @param {(element: Element) => Element | null} parentOf */
function findPlaces(parentOf) {
  const ROWS = "li,tr,dd,section,article,details";
  /** @type {Map<Element, string>} */
  const paths = new Map();
  /** @type {Map<Element, number>} */
  const indexes = new Map();
  /** @type {Map<string, Map<Element | null, number>>} */
  const sorts = new Map();

  /** @param {Element} element */
  const isRow = (element) =>
    [element.previousElementSibling, element.nextElementSibling].some(
      (other) =>
        other?.localName === element.localName &&
        (element.classList[0] ? other.classList[0] === element.classList[0] : element.matches(ROWS)),
    );

  /** @param {Element} element */
  function indexOf(element) {
    if (!indexes.has(element)) {
      let index = 0;
      for (let at = element.parentNode?.firstElementChild; at; at = at.nextElementSibling)
        indexes.set(at, index++);
    }
    return indexes.get(element);
  }

  /** @param {Element | null} element @returns {string} */
  function pathTo(element) {
    if (!element) return "";
    const path =
      paths.get(element) ?? `${pathTo(parentOf(element))}/${isRow(element) ? indexOf(element) : ""}`;
    paths.set(element, path);
    return path;
  }

  return {
    /** How deep it stands, and within which rows. @param {Element | null} element */
    placeOf: (element) => pathTo(element && parentOf(element)),

    /** Counts the elements of a sort, in the order in which it is asked. @param {string} sort @param {Element | null} element */
    numberAmong(sort, element) {
      const numbers = sorts.get(sort) ?? new Map();
      sorts.set(sort, numbers.has(element) ? numbers : numbers.set(element, numbers.size));
      return `${sort} ${numbers.get(element)}`;
    },
  };
}
