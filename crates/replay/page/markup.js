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

/** The attribute that keeps a rewritten one's value as it was written. @param {string} name */
const twinOf = (name) => `messor-${name.replace(":", "-")}`;

/** @typedef {ReturnType<typeof makeRewriter>} Rewriter */

/** @param {Urls} urls @param {Place} place */
function makeRewriter(urls, place) {
  /** @param {string} text */
  function css(text) {
    return text.replace(CSS_URLS, (whole, start, double, single, bare) => {
      const reference = double ?? single ?? bare;
      const address = urls.inDocument(reference);
      return address === reference ? whole : `${start}"${address.replaceAll('"', "%22")}"`;
    });
  }

  /** @param {string} text @param {(url: string) => string} change */
  const srcset = (text, change) =>
    text.replace(/([^\s,]\S*[^\s,]|[^\s,])((?:\s[^,]*)?)/g, (_, url, size) => change(url) + size);

  /** @param {string} element @param {string} name In lower case. @param {string} value @returns {string} */
  function attribute(element, name, value) {
    if (URL_ATTRIBUTES.get(name)?.test(element)) return urls.inDocument(value);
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
      if (!/^(?:script|style|textarea|title)$/i.test(element) || rest.endsWith("/")) continue;
      const end = new RegExp(`</${element}|$`, "gi");
      end.lastIndex = done;
      tags.lastIndex = end.exec(text)?.index ?? text.length;
      const content = text.slice(done, tags.lastIndex);
      out += element.toLowerCase() === "style" ? css(content) : content;
      done = tags.lastIndex;
    }
    return out + text.slice(done);
  }

  return { css, srcset, attribute, markup };
}

/** @param {string} whole @param {string} hex @param {string} decimal @param {string} name */
function character(whole, hex, decimal, name) {
  if (name) return { amp: "&", quot: '"', apos: "'", lt: "<", gt: ">" }[name] ?? whole;
  return String.fromCodePoint(hex ? Number.parseInt(hex, 16) : Number(decimal));
}
