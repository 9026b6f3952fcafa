// Rewrites what scripts put into a document, and shows them their own values when they look again.

/** The properties that reflect a URL, by element. */
const URL_PROPERTIES = {
  Anchor: "href",
  Area: "href",
  Base: "href",
  Link: "href",
  Image: "src",
  Script: "src",
  IFrame: "src",
  Frame: "src",
  Embed: "src",
  Source: "src",
  Track: "src",
  Media: "src",
  Input: "src formAction",
  Button: "formAction",
  Form: "action",
  Video: "poster",
  Object: "data",
};

/** @param {any} scope @param {Urls} urls @param {Rewriter} rewriter */
function rewriteAttributes(scope, urls, rewriter) {
  const element = scope.Element.prototype;
  const { getAttribute, setAttribute, removeAttribute } = element;

  /** @param {Element} node @param {string} name @param {any} value @returns The value to set. */
  function prepare(node, name, value) {
    if (
      !URL_ATTRIBUTES.has(name) &&
      !/^(?:(?:image)?srcset|style|srcdoc|sandbox|integrity|referrerpolicy)$/.test(name)
    )
      return value;
    const changed = rewriter.attribute(String(node.localName), name, String(value));
    if (URL_ATTRIBUTES.has(name)) {
      if (changed === String(value)) removeAttribute.call(node, twinOf(name));
      else setAttribute.call(node, twinOf(name), value);
    }
    return changed === String(value) ? value : changed;
  }

  /** @param {Element} node @param {string} name @param {string | null} value */
  function asWritten(node, name, value) {
    if (!value?.includes("/web/")) return value;
    if (name.endsWith("srcset")) return rewriter.srcset(value, urls.original);
    return URL_ATTRIBUTES.has(name) ? (getAttribute.call(node, twinOf(name)) ?? urls.original(value)) : value;
  }

  const lower = (/** @type {unknown} */ name) => String(name).toLowerCase();
  patchMethod(element, "setAttribute", (proceed, [name, value], node) =>
    proceed(name, prepare(node, lower(name), value)),
  );
  patchMethod(element, "setAttributeNS", (proceed, [space, name, value], node) =>
    proceed(space, name, prepare(node, lower(name), value)),
  );
  patchMethod(element, "getAttribute", (proceed, [name], node) =>
    asWritten(node, lower(name), proceed(name)),
  );

  /** @param {string} kind @param {string} name @param {(value: string, node: Element) => unknown} shown */
  const reflect = (kind, name, shown) =>
    patchProperty(scope[`HTML${kind}Element`]?.prototype, name, {
      get: (read, node) => shown(read(), node),
      set: (write, value, node) => write(prepare(node, lower(name), value)),
    });
  for (const [kind, names] of Object.entries(URL_PROPERTIES)) {
    for (const name of names.split(" ")) reflect(kind, name, urls.original);
  }
  for (const kind of ["Image", "Source", "Link", "Script", "IFrame", "Media"]) {
    for (const name of ["srcset", "imageSrcset", "srcdoc", "integrity", "referrerPolicy"]) {
      reflect(kind, name, (value, node) => asWritten(node, lower(name), value));
    }
    reflect(kind, "currentSrc", urls.original);
  }
  // Scripts use links to take URLs apart.
  for (const { prototype } of [scope.HTMLAnchorElement, scope.HTMLAreaElement]) {
    for (const part of URL_PARTS.slice(1)) {
      patchProperty(prototype, part, {
        get: (read, link) => parseUrl(link.href)?.[part] ?? read(),
        set(_, value, link) {
          const url = parseUrl(link.href);
          if (url) link.href = Object.assign(url, { [part]: value }).href;
        },
      });
    }
    patchMethod(prototype, "toString", (proceed) => urls.original(proceed()));
  }
  patchProperty(scope.StyleSheet.prototype, "href", { get: (read) => read() && urls.original(read()) });

  /** Lets `a[href="/about"]` find a rewritten link. @param {unknown} selector */
  const widen = (selector) =>
    String(selector).replace(
      /\[(href|src|action)([~|^$*]?=(?:"[^"]*"|'[^']*'|[^\]"'])*)\]/g,
      (whole, name, test) => `:is([${twinOf(name)}${test}],${whole}:not([${twinOf(name)}]))`,
    );
  for (const { prototype } of [scope.Element, scope.Document, scope.DocumentFragment]) {
    for (const name of ["querySelector", "querySelectorAll", "matches", "closest"])
      patchArgument(prototype, name, 0, widen);
  }
}

/** @param {any} scope @param {Rewriter} rewriter */
function rewriteMarkup(scope, { markup, css }) {
  /** @param {(value: any) => void} write @param {unknown} value @param {Element} node */
  function set(write, value, node) {
    const isText = value === null || /^(?:script|textarea|title)$/.test(node.localName);
    write(isText ? value : node.localName === "style" ? css(String(value)) : markup(value));
  }
  for (const { prototype } of [scope.Element, scope.ShadowRoot]) {
    patchProperty(prototype, "innerHTML", { set });
    patchArgument(prototype, "setHTMLUnsafe", 0, markup);
  }
  patchProperty(scope.Element.prototype, "outerHTML", {
    set: (write, value) => write(value && markup(value)),
  });
  patchArgument(scope.Element.prototype, "insertAdjacentHTML", 1, markup);
  patchArgument(scope.Range.prototype, "createContextualFragment", 0, markup);
  patchMethod(scope.DOMParser.prototype, "parseFromString", (proceed, [text, type]) =>
    proceed(type === "text/html" ? markup(text) : text, type),
  );
  for (const name of ["write", "writeln"]) {
    patchMethod(scope.Document.prototype, name, (proceed, args) => proceed(markup(args.join(""))));
  }
}

/** @param {any} scope @param {Rewriter} rewriter */
function rewriteStyles(scope, rewriter) {
  const css = (/** @type {unknown} */ text) => (typeof text === "string" ? rewriter.css(text) : text);
  for (const name of ["insertRule", "replace", "replaceSync"])
    patchArgument(scope.CSSStyleSheet.prototype, name, 0, css);
  patchArgument(scope.CSSGroupingRule?.prototype, "insertRule", 0, css);
  patchArgument(scope.CSSStyleDeclaration.prototype, "setProperty", 1, css);
  patchProperty(scope.CSSStyleDeclaration.prototype, "cssText", { set: (write, value) => write(css(value)) });
  patchConstructor(scope, "FontFace", (args) => changedAt(args, 1, css));

  const textContent = Object.getOwnPropertyDescriptor(scope.Node.prototype, "textContent") ?? {};
  Object.defineProperty(scope.HTMLStyleElement.prototype, "textContent", textContent);
  patchProperty(scope.HTMLStyleElement.prototype, "textContent", {
    set: (write, value) => write(css(value)),
  });

  // Setting `style.background` cannot be intercepted, but it can be mended before the next paint.
  /** @param {any} node */
  function mend(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      if (node.parentNode?.localName === "style" && css(node.data) !== node.data) node.data = css(node.data);
    } else if (node.nodeType === Node.ELEMENT_NODE) {
      const style = node.getAttribute("style");
      if (style && css(style) !== style) node.setAttribute("style", style);
      if (node.localName === "style") node.childNodes.forEach(mend);
      // Reaching for a blank frame sets it up.
      if (node.localName === "iframe") void node.contentWindow;
    }
  }
  const observer = new MutationObserver((changes) => {
    for (const { type, target, addedNodes } of changes) {
      if (type !== "childList") mend(target);
      for (const node of /** @type {any} */ (addedNodes)) {
        mend(node);
        if (node.firstElementChild) node.querySelectorAll('iframe, style, [style*="url("]').forEach(mend);
      }
    }
  });
  const changes = { subtree: true, childList: true, characterData: true, attributeFilter: ["style"] };
  observer.observe(scope.document, changes);
  patchMethod(scope.Element.prototype, "attachShadow", (proceed, args) => {
    const root = proceed(...args);
    observer.observe(root, changes);
    return root;
  });
}

/**
 * A sandboxed frame would have no origin, and the archive gives its files to none but its own.
 * This mends the frames whose sandbox was not set as markup or as an attribute.
 * @param {any} scope
 */
function keepOriginInSandboxes(scope) {
  patchProperty(scope.HTMLIFrameElement.prototype, "sandbox", {
    get(read) {
      const list = read();
      if (!Object.hasOwn(list, "add")) {
        patchMethod(list, "add", (proceed, args) => proceed(...args, "allow-same-origin"));
      }
      return list;
    },
    set: (write, value) => write(`${value} allow-same-origin`),
  });
  // For any other way. Loading a frame a second time races with the first, so it comes last.
  const frames = scope.document.getElementsByTagName("iframe");
  new scope.MutationObserver(() => {
    for (const frame of Array.from(frames)) {
      if (!frame.hasAttribute("sandbox") || frame.sandbox.contains("allow-same-origin")) continue;
      frame.sandbox.add("allow-same-origin");
      // A sandbox takes effect when loading starts.
      const source = frame.getAttributeNode("srcdoc") ?? frame.getAttributeNode("src");
      if (source) frame.setAttributeNode(frame.removeAttributeNode(source));
    }
  }).observe(scope.document, { subtree: true, childList: true, attributeFilter: ["sandbox"] });
}
