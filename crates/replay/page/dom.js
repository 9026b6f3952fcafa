// Rewrites the markup and the styles that scripts put into a document.

/** @param {any} scope @param {Rewriter} rewriter */
function rewriteMarkup(scope, { markup, css, asWritten }) {
  const get = (/** @type {() => string} */ read) => asWritten(read());
  /** @param {(value: any) => void} write @param {unknown} value @param {Element} node */
  function set(write, value, node) {
    const isText = value === null || /^(?:script|textarea|title)$/.test(node.localName);
    write(isText ? value : node.localName === "style" ? css(String(value)) : markup(value));
  }
  for (const { prototype } of [scope.Element, scope.ShadowRoot]) {
    patchProperty(prototype, "innerHTML", { get, set });
    patchArgument(prototype, "setHTMLUnsafe", 0, markup);
  }
  patchProperty(scope.Element.prototype, "outerHTML", {
    get,
    set: (write, value) => write(value && markup(value)),
  });
  patchArgument(scope.Element.prototype, "insertAdjacentHTML", 1, markup);
  patchMethod(scope.XMLSerializer.prototype, "serializeToString", (proceed, args) =>
    asWritten(proceed(...args)),
  );
  patchArgument(scope.Range.prototype, "createContextualFragment", 0, markup);
  patchMethod(scope.DOMParser.prototype, "parseFromString", (proceed, [text, type]) =>
    proceed(type === "text/html" ? markup(text) : text, type),
  );
}

/** A tag that is written in pieces is held back until it is whole. @param {any} scope @param {Rewriter} rewriter */
function rewriteWriting(scope, { markup }) {
  const { prototype } = scope.Document;
  const { write } = prototype;
  /** @type {Map<Document, string>} */
  const held = new Map();

  /** @param {Document} document */
  function release(document) {
    const rest = held.get(document);
    held.delete(document);
    if (rest) write.call(document, markup(rest));
  }

  for (const name of ["write", "writeln"]) {
    patchMethod(prototype, name, (_, args, document) => {
      const text = (held.get(document) ?? "") + args.join("") + (name === "writeln" ? "\n" : "");
      const end = endOfWhole(text);
      held.set(document, text.slice(end));
      // The page's own markup may end the tag, and the parser stands still until then.
      if (end < text.length) queueMicrotask(() => release(document));
      write.call(document, markup(text.slice(0, end)));
    });
  }
  patchMethod(prototype, "close", (proceed, _, document) => {
    release(document);
    return proceed();
  });
}

/** Call it while `getAttribute` still gives real values. @param {any} scope @param {Rewriter} rewriter */
function rewriteStyles(scope, rewriter) {
  const { getAttribute } = scope.Element.prototype;
  const css = (/** @type {unknown} */ text) => (typeof text === "string" ? rewriter.css(text) : text);
  for (const name of ["insertRule", "replace", "replaceSync"])
    patchArgument(scope.CSSStyleSheet.prototype, name, 0, css);
  patchArgument(scope.CSSGroupingRule?.prototype, "insertRule", 0, css);
  patchArgument(scope.CSSStyleDeclaration.prototype, "setProperty", 1, css);
  patchProperty(scope.CSSStyleDeclaration.prototype, "cssText", { set: (write, value) => write(css(value)) });
  patchConstructor(scope, "FontFace", (args) => changedAt(args, 1, css));

  inherit(scope.HTMLStyleElement.prototype, "textContent");
  patchProperty(scope.HTMLStyleElement.prototype, "textContent", {
    set: (write, value) => write(css(value)),
  });

  // Setting `style.background` cannot be intercepted, but it can be mended before the next paint.
  /** @param {any} node */
  function mend(node) {
    if (node.nodeType === Node.TEXT_NODE) {
      if (node.parentNode?.localName === "style" && css(node.data) !== node.data) node.data = css(node.data);
    } else if (node.nodeType === Node.ELEMENT_NODE) {
      const style = getAttribute.call(node, "style");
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
