// Reads the URLs out of an element, also those that a reader's browser would only ask for later.
// A script's style sheet is not read: it may name hundreds of icons that no page shows, which would spend a quota.

/** @param {Reporter} report */
function findAddresses(report) {
  const EMBEDDING_REL = /stylesheet|icon|preload|manifest/i;
  const HINT_REL = /preconnect|dns-prefetch/i;
  const BEARERS =
    "[*|href],[src],[srcset],[poster],object[data],img,[data-src],[data-bg],[style*='url('],param";
  const STYLE_URL = /url\(\s*(?:"([^"]*)"|'([^']*)'|([^)\s]*))/g;
  const PICTURE = /^[^\s{]*\/[^\s{]+\.(jpe?g|png|gif|webp|avif)(\?\S*)?$/i;

  /** @param {Element} element */
  function collect(element) {
    const tag = element.localName;
    const rel = element.getAttribute("rel") ?? "";
    const href = element.getAttribute("href") ?? element.getAttribute("xlink:href");
    if (href && !/^#(?![!/])/.test(href) && tag !== "base" && !HINT_REL.test(rel)) {
      const embeds = tag === "link" ? EMBEDDING_REL.test(rel) : tag === "use" || tag === "image";
      const asks = element.matches("[onclick*='confirm('],[data-confirm],[data-turbo-confirm]");
      report(href, "dom", embeds ? "embed" : asks ? "confirmed" : "");
    }
    const how = /^(video|audio|source|track)$/.test(tag) ? "media" : "dom";
    const isMovie = tag === "param" && /^movie$/i.test(element.getAttribute("name") ?? "");
    for (const name of tag === "object" ? ["data"] : isMovie ? ["value"] : ["src", "poster"]) {
      report(element.getAttribute(name), how, "embed");
    }
    for (const [, url] of (element.getAttribute("srcset") ?? "").matchAll(
      /[\s,]*(\S*[^\s,])(?:,|\s[^,]*|$)/g,
    )) {
      report(url, "dom", "embed");
    }
    for (const [, ...spellings] of (element.getAttribute("style") ?? "").matchAll(STYLE_URL)) {
      const url = spellings.join("");
      if (!url.startsWith("#")) report(url, "dom", "embed");
    }
    for (const { name, value } of tag === "a" ? [] : element.attributes) {
      if (name.startsWith("data-") && value.length < 1000 && PICTURE.test(value))
        report(value, "dom", "embed");
    }
    if (element.getAttribute("loading") === "lazy") element.setAttribute("loading", "eager");
  }

  return {
    collect,

    /** @param {Element | Document | ShadowRoot} tree */
    collectAll(tree) {
      if (tree instanceof Element && tree.matches(BEARERS)) collect(tree);
      for (const element of tree.querySelectorAll(BEARERS)) collect(element);
    },
  };
}
