// For a check: lists the links that a reader could follow, and tells where a click or a form would lead.
// The page is still kept in place; the driver then opens that address in the same tab.

/** @param {Dom} dom @param {Clock} clock */
function findWaysOn(dom, clock) {
  const MOST = 300;
  // Replay shows a page its original URLs. These getters are taken before it does, and give the real ones.
  /** @param {any} kind @param {string} name @returns {(owner: unknown) => string} */
  function getter(kind, name) {
    const get = Object.getOwnPropertyDescriptor(kind?.prototype ?? {}, name)?.get;
    return (owner) => get?.call(owner) ?? "";
  }
  const [hrefOf, urlOf] = [getter(HTMLAnchorElement, "href"), getter(scope.NavigationDestination, "url")];
  const page = (/** @type {string} */ address) => address.replace(/#.*/, "");

  /** @type {Map<Element, string>} The links that were there before, which are no results. */
  let known = new Map();
  /** @type {HTMLAnchorElement[]} */
  let listed = [];
  /** @type {{url: string, isPost: boolean} | null} */
  let departure = null;
  let start = page(location.href);

  const links = () =>
    dom.elements("a[href]:not([download])").filter((each) => each instanceof HTMLAnchorElement);
  const shown = () => links().filter((each) => each.checkVisibility({ visibilityProperty: true }));
  /** @param {Element[]} all */
  function remember(all) {
    known = new Map(all.map((each) => [each, hrefOf(each)]));
  }
  document.addEventListener("readystatechange", () => remember(links()), { once: true });

  scope.navigation?.addEventListener("navigate", (/** @type {any} */ { destination, formData }) => {
    if (!destination.sameDocument) departure = { url: urlOf(destination), isPost: Boolean(formData) };
  });

  /** Those in the page's own text come first. @param {HTMLAnchorElement[]} all */
  function list(all) {
    const onward = all.filter((each) => page(hrefOf(each)) !== page(location.href));
    const inText = onward.filter((each) => each.closest("main,article,[role=main]") && !each.closest("nav"));
    listed = [...new Set([...inText, ...onward])].slice(0, MOST);
    return listed.map(hrefOf);
  }

  function mark() {
    [departure, start] = [null, page(location.href)];
    remember(shown());
  }

  return {
    mark,
    links: () => list(shown()),
    /** The links that have come into view since the mark, or since the page was parsed. */
    newLinks: () => list(shown().filter((each) => known.get(each) !== hrefOf(each))),

    /** @param {number} index Into the last list. */
    follow(index) {
      mark();
      listed[index]?.click();
    },

    /** Since the mark: where the page wanted to go, and whether it has moved without loading. */
    async way() {
      // A form is sent in a later task.
      await clock.frame();
      return { departure, hasMoved: page(location.href) !== start };
    },
  };
}

/** The commands of a check's tour. @param {Dom} dom @param {Clock} clock */
function tourPage(dom, clock) {
  return { ...findViewers(dom), ...findSearch(dom), ...findWaysOn(dom, clock) };
}
