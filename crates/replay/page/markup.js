// Rewrites the markup and styles that scripts make. Markup may be a fragment that ends anywhere, as
// `document.write` allows, so it is scanned and not parsed.

/** The elements on which each attribute holds a URL. @type {Map<string, RegExp>} */
const URL_ATTRIBUTES = new Map([
  ["href", /^(?:a|area|base|link|use|image|feimage|script)$/i],
  ["xlink:href", /./],
  ["src", /^(?:audio|embed|frame|iframe|img|input|script|source|track|video)$/i],
  ["action", /^form$/i],
  ["formaction", /^(?:button|input)$/i],
  ["poster", /^video$/i],
  ["data", /^object$/i],
  ["background", /^(?:body|table|tr|td|th)$/i],
]);

const TAGS = /<!--[\s\S]*?-->|<([a-z][^\s/>]*)((?:=\s*"[^"]*"|=\s*'[^']*'|[^>])*)>/gi;
const ATTRIBUTES = /([^\s"'=/]+)\s*=\s*(?:"([^"]*)"|'([^']*)'|(\S*))/g;
const CSS_URLS = /(url\(\s*|@import\s*(?=["'])|image-set\(\s*(?=["']))(?:"([^"]*)"|'([^']*)'|([^\s"')]+))/gi;
/** Strings, escapes and what is widened already are matched so that nothing is found in them. */
const SELECTORS =
  /\\.|"[^"\n]*"|'[^'\n]*'|:is\(\[messor-.*?\]\)\)\)|\[\s*(href|src|action|data|poster)(\s*[~|^$*]?=(?:"[^"]*"|'[^']*'|[^\]"'])*)\]/g;
const RAW_TEXT = /^(?:script|style|textarea|title)$/i;

/** The attribute that keeps a rewritten one's value as it was written. @param {string} name */
const twinOf = (name) => `messor-${name.replace(":", "-")}`;

/** @typedef {ReturnType<typeof makeRewriter>} Rewriter */

/** Lets `a[href="/about"]` find a rewritten link. The server does the same in style sheets. @param {unknown} text */
const widenSelectors = (text) =>
  String(text).replace(SELECTORS, (whole, name, test) =>
    name ? `:is([${twinOf(name)}${test}],${whole}:where(:not([${twinOf(name)}])))` : whole,
  );

/** @param {Urls} urls @param {Place} place @param {Code} code */
function makeRewriter(urls, place, code) {
  /** @param {string} text */
  function css(text) {
    return (text.includes("[") ? widenSelectors(text) : text).replace(
      CSS_URLS,
      (whole, start, double, single, bare) => {
        const reference = double ?? single ?? bare;
        const address = urls.inDocument(reference);
        return address === reference ? whole : `${start}"${address.replaceAll('"', "%22")}"`;
      },
    );
  }

  /** @param {string} text @param {(url: string) => string} change */
  const srcset = (text, change) =>
    text.replace(/([^\s,]\S*[^\s,]|[^\s,])((?:\s[^,]*)?)/g, (_, url, size) => change(url) + size);

  /** @param {string} element @param {string} name In lower case. @param {string} value @returns {string} */
  function attribute(element, name, value) {
    if (name.startsWith("on")) return code(value);
    if (name === "href" && /^javascript:/i.test(value)) return value.replace(/(?<=:).*/s, code);
    if (URL_ATTRIBUTES.get(name)?.test(element)) {
      return urls.inDocument(
        value,
        name === "src" && !element.endsWith("frame") ? urls.requested : urls.archived,
      );
    }
    if (name === "srcset" || name === "imagesrcset") return srcset(value, urls.inDocument);
    if (name === "style") return css(value);
    if (name === "sandbox" && !value.includes("allow-same-origin")) return `${value} allow-same-origin`;
    if (name === "integrity" || name === "referrerpolicy") return "";
    if (name !== "srcdoc" || value.includes("/_messor/replay.js")) return value;
    return `<script src="${place.root}/_messor/replay.js" data-clock="${Date.now()}"></script>${markup(value)}`;
  }

  /** @param {string} element @param {string} text */
  function attributes(element, text) {
    return text.replace(ATTRIBUTES, (whole, name, double, single, bare) => {
      const written = double ?? single ?? bare;
      const value = written.replace(/&(?:#x([\da-f]{1,5})|#(\d{1,6})|(amp|quot|apos|lt|gt));/gi, character);
      const changed = attribute(element, name.toLowerCase(), value);
      if (changed === value) return whole;
      const twin = URL_ATTRIBUTES.has(name.toLowerCase())
        ? `${twinOf(name)}="${written.replaceAll('"', "&quot;")}" `
        : "";
      return `${twin}${name}="${changed.replaceAll("&", "&amp;").replaceAll('"', "&quot;")}"`;
    });
  }

  /** @param {unknown} value */
  function markup(value) {
    const text = String(value);
    const tags = new RegExp(TAGS);
    const lastEnd = text.lastIndexOf(">");
    const whole = text.slice(0, lastEnd + 1);
    let [out, done] = ["", 0];
    for (let tag = tags.exec(whole); tag; tag = tags.exec(whole)) {
      const [, element, rest] = tag;
      if (!element) continue;
      out += `${text.slice(done, tag.index)}<${element}${attributes(element, rest)}>`;
      done = tags.lastIndex;
      if (!RAW_TEXT.test(element) || rest.endsWith("/")) continue;
      const end = new RegExp(`</${element}|$`, "gi");
      end.lastIndex = done;
      tags.lastIndex = end.exec(text)?.index ?? text.length;
      const content = text.slice(done, tags.lastIndex);
      const isCode =
        /^script$/i.test(element) && SCRIPT_TYPE.test(/\btype\s*=\s*["']?([^"'\s]*)/i.exec(rest)?.[1] ?? "");
      out += /^style$/i.test(element) ? css(content) : isCode ? code(content) : content;
      done = tags.lastIndex;
    }
    return out + text.slice(done);
  }

  /** Takes the archive's addresses out of markup, or out of any value. @param {string} text */
  function asWritten(text) {
    if (!text.includes("mp_/")) return text;
    const restored = text.replace(TAGS, (tag) =>
      Array.from(tag.matchAll(/ messor-([a-z-]+)="([^"]*)"/g)).reduce((rest, [twin, name, value]) => {
        const own = new RegExp(`( ${name.replace("-", ":")}=")[^"]*`);
        return rest.replace(twin, "").replace(own, (_, start) => start + value);
      }, tag),
    );
    return restored.replaceAll(place.root + place.prefix, "").replaceAll(place.prefix, "");
  }

  return { css, attribute, markup, asWritten };
}

/** Where markup stops being whole: at a tag that is not closed, or a script or style that has no end. @param {string} text */
function endOfWhole(text) {
  // A quote that is still open may hide a `>`.
  const starts = /<(?=[a-z]|$)/gi;
  const tag = /<([a-z][^\s/>]*)(?:=\s*"[^"]*"|=\s*'[^']*'|=(?!\s*["'])|[^>=])*>/iy;
  for (let start = starts.exec(text); start; start = starts.exec(text)) {
    tag.lastIndex = start.index;
    const element = tag.exec(text)?.[1];
    if (!element) return start.index;
    const end = new RegExp(RAW_TEXT.test(element) ? `</${element}` : "", "gi");
    end.lastIndex = tag.lastIndex;
    if (!end.test(text)) return start.index;
    starts.lastIndex = end.lastIndex;
  }
  return text.length;
}

/** @param {string} whole @param {string} hex @param {string} decimal @param {string} name */
function character(whole, hex, decimal, name) {
  if (name) return { amp: "&", quot: '"', apos: "'", lt: "<", gt: ">" }[name] ?? whole;
  return String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal));
}
