// Rewrites the attributes that scripts set, and shows them their own values when they look again.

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
      !/^(?:(?:image)?srcset|style|srcdoc|sandbox|integrity|referrerpolicy|on.+)$/.test(name)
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
    if (!value?.includes("/web/") && !value?.includes("__replay")) return value;
    if (!URL_ATTRIBUTES.has(name)) return rewriter.asWritten(value);
    return getAttribute.call(node, twinOf(name)) ?? urls.original(value);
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
  patchMethod(element, "getAttributeNS", (proceed, [space, name], node) =>
    asWritten(node, space ? `xlink:${name}` : lower(name), proceed(space, name)),
  );
  patchMethod(element, "getAttributeNames", (proceed) =>
    proceed().filter((/** @type {string} */ name) => !name.startsWith("messor-")),
  );
  patchMethod(element, "removeAttribute", (proceed, [name], node) => {
    if (URL_ATTRIBUTES.has(lower(name))) removeAttribute.call(node, twinOf(lower(name)));
    return proceed(name);
  });
  for (const name of ["value", "nodeValue", "textContent"]) {
    inherit(scope.Attr.prototype, name);
    patchProperty(scope.Attr.prototype, name, {
      get: (read, { ownerElement, name }) => (ownerElement ? asWritten(ownerElement, name, read()) : read()),
    });
  }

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

  for (const { prototype } of [scope.Element, scope.Document, scope.DocumentFragment]) {
    for (const name of ["querySelector", "querySelectorAll", "matches", "closest"])
      patchArgument(prototype, name, 0, widenSelectors);
  }
}
