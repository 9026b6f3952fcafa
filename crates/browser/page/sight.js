// Tells links that no reader can see from those that a menu, a tab or another screen size reveals.

function judgeSight() {
  const STATES =
    /:(hover|focus(-within|-visible)?|active|target|checked|open|popover-open)\b|\[(open|aria-[a-z]+)[^\]]*\]/g;
  const REVEALING = "display visibility opacity max-height height width left right top transform font-size";
  const FOLDING = "details,dialog,[popover],[hidden=until-found],[role=tabpanel],[role=dialog],[role=menu]";
  const MENUS = "nav,[role=navigation],[role=menubar]";
  const FOR_SCREEN_READERS = /sr-only|visually-?hidden|screen-reader|skip/i;
  /** @type {Map<Element, string>} What has hidden a link, and how it was built then. */
  const covers = new Map();
  /** @type {Set<string>} */
  const lifted = new Set();
  /** @type {string[]} */
  let revealers = [];
  let sheets = -1;

  /**
   * Selectors of the rules that hold only in some state or on some screen.
   * @param {CSSRuleList} rules
   * @returns {Iterable<string>}
   */
  function* conditional(rules, elsewhere = false, outer = "*") {
    for (const rule of /** @type {any} */ (rules)) {
      const selector = rule.selectorText?.replaceAll("&", `:is(${outer})`) ?? outer;
      const reveals = (/** @type {string} */ name) => !/^(none|hidden|0|0px|)$/.test(rule.style[name]);
      if (rule.selectorText && REVEALING.split(" ").some(reveals)) {
        const stateless = selector.replace(STATES, ":is(*)");
        if (elsewhere || stateless !== selector) yield stateless;
      }
      const hides = rule.style?.display === "none" || rule.style?.visibility === "hidden";
      if (hides && rule.selectorText && rule.parentRule?.media) yield selector;
      if (hides && /:not\(:(hover|focus|target|checked)/.test(selector)) yield selector;
      const inner = rule.cssRules ?? rule.styleSheet?.cssRules;
      const isOff = rule.media && !matchMedia(rule.media.mediaText).matches;
      if (inner) yield* conditional(inner, elsewhere || isOff, selector);
    }
  }

  function readSheets() {
    if (sheets === document.styleSheets.length) return;
    sheets = document.styleSheets.length;
    revealers = [...document.styleSheets].flatMap((sheet) => {
      try {
        return [...conditional(sheet.cssRules)].filter((each) => CSS.supports(`selector(:is(${each}))`));
      } catch {
        // Another origin's rules cannot be read.
        return [];
      }
    });
  }

  /** @param {Element} element @returns {string | undefined} How its own style hides it. */
  function concealment(element) {
    const style = getComputedStyle(element);
    if (style.display === "none") return element.hasAttribute("hidden") ? "hidden" : "display: none";
    const outer = element.parentElement;
    if (style.visibility !== "visible" && (!outer || getComputedStyle(outer).visibility === "visible"))
      return "visibility: hidden";
    // Whole sections often wait at no opacity to be scrolled to.
    const isStill =
      style.transitionDuration === "0s" && style.animationName === "none" && style.transform === "none";
    if (style.opacity === "0" && (isStill || element.localName === "a")) return "opacity: 0";
    if (style.display === "contents" || element.getClientRects().length === 0) return undefined;
    const box = element.getBoundingClientRect();
    const isPlaced = style.position !== "static";
    if (isPlaced && (box.right + scrollX < -500 || box.bottom + scrollY < -500))
      return "placed off the screen";
    const isSetToNothing = (/** @type {string} */ size) =>
      /^[01]px$/.test(`${element.computedStyleMap().get(size)}`);
    if (style.overflow === "hidden" && ["width", "height", "max-height"].some(isSetToNothing))
      return "shrunk to nothing";
    return undefined;
  }

  /** @param {Element} link */
  function isBlank(link) {
    const box = link.getBoundingClientRect();
    const pictures = [...link.querySelectorAll("img,svg,picture,video,canvas,i")];
    return (
      Math.min(box.width, box.height) <= 1 &&
      pictures.every((each) => /^[01]$/.test(each.getAttribute("width") ?? "")) &&
      [...link.children].every((each) => each.getBoundingClientRect().width <= 1) &&
      ["::before", "::after"].every((part) => getComputedStyle(link, part).content === "none")
    );
  }

  /** Its text has the colour of what lies behind it. @param {Element} link */
  function isCamouflaged(link) {
    const CLEAR = "rgba(0, 0, 0, 0)";
    // A header's text often stands over a picture that is no ancestor of it.
    if (link.childElementCount > 0 || link.closest(`${MENUS},header`)) return false;
    const { color } = getComputedStyle(link);
    for (let at = /** @type {Element | null} */ (link); at; at = at.parentElement) {
      const { backgroundColor, backgroundImage, position } = getComputedStyle(at);
      if (backgroundImage !== "none" || position !== "static") return false;
      if (backgroundColor !== CLEAR) return color === backgroundColor || color === CLEAR;
    }
    return color === "rgb(255, 255, 255)" || color === CLEAR;
  }

  /** @param {Element} element */
  const build = (element) =>
    [element.parentElement, element].map((each) => `${each?.localName}.${each?.classList[0]}`).join(">");

  /** @param {Element} cover @param {Element} link */
  function canOpen(cover, link) {
    if (cover.matches(FOLDING) || FOR_SCREEN_READERS.test(cover.getAttribute("class") ?? "")) return true;
    // A style attribute beats every rule.
    if (!cover.matches("[style*=none]") && revealers.some((each) => cover.matches(each))) return true;
    if (cover === link) return false;
    if (cover.closest(MENUS) || link.closest(MENUS) || lifted.has(covers.get(cover) ?? "")) return true;
    const id = CSS.escape(cover.id);
    const openers = `[aria-controls~=${id}],[href=\\#${id}],[data-target=\\#${id}],[data-bs-target=\\#${id}]`;
    if (id && document.querySelector(openers)) return true;
    // One slide or pane among others.
    const isTwin = (/** @type {Element} */ each) => build(each) === build(cover) && !concealment(each);
    return cover.classList.length > 0 && [...(cover.parentElement?.children ?? [])].some(isTwin);
  }

  return {
    /** Learns from what has come into view since the last call. */
    refresh() {
      readSheets();
      for (const [cover, built] of covers) if (cover.isConnected && !concealment(cover)) lifted.add(built);
    },

    /** @param {Element} link @returns {string | undefined} Why no reader sees it. */
    obstacle(link) {
      let isCovered = false;
      for (let at = link; at.parentElement && at !== document.body; at = at.parentElement) {
        const how = concealment(at);
        if (!how) continue;
        isCovered = true;
        if (!covers.has(at)) covers.set(at, build(at));
        if (!canOpen(at, link)) return at === link ? how : `${how} on a <${at.localName}> around it`;
      }
      if (isCovered || !link.checkVisibility()) return undefined;
      if (isBlank(link)) return "nothing in it to see";
      return isCamouflaged(link) ? "coloured like its background" : undefined;
    },
  };
}
