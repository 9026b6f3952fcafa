// For an audit: what each of the reader's steps has brought into the page, and which element it was.

/** @param {Dom} dom */
function inspectPage(dom) {
  const BEARERS = "a[href],area[href],link[href],[src],object[data]";
  const MAX_TEXTS = 20000;
  const sight = judgeSight();
  /** @type {Set<string>} */
  const told = new Set();
  /** @type {Set<string>} */
  const texts = new Set();
  /** @type {WeakMap<Element, unknown>} The address at which each was last told for good. */
  const settled = new WeakMap();
  /** @type {string[]} */
  let posts = [];
  let [readsClock, surveyed] = [false, -1];

  /** @param {string} key */
  const isNews = (key) => !told.has(key) && Boolean(told.add(key));

  /** @param {() => any} proceed */
  function readClock(proceed) {
    readsClock = true;
    return proceed();
  }
  intercept(Date, "now", readClock);
  scope.Date = new Proxy(Date, {
    apply: (target) => readClock(target),
    construct(target, args, derived) {
      readsClock ||= args.length === 0;
      return Reflect.construct(target, args, derived);
    },
  });
  // Given no date, these would read the machine's clock.
  const formats = Intl.DateTimeFormat.prototype;
  const format = Object.getOwnPropertyDescriptor(formats, "format")?.get;
  Object.defineProperty(formats, "format", {
    get() {
      return (/** @type {unknown} */ date) => format?.call(this)(date ?? Date.now());
    },
  });
  intercept(formats, "formatToParts", (proceed, [date], self) =>
    date === undefined ? self.formatToParts(Date.now()) : proceed(),
  );

  /** @param {unknown} method @param {unknown} address */
  function notePost(method, address) {
    const url = URL.parse(String(address), document.baseURI)?.href;
    if (url && String(method).toUpperCase() === "POST" && isNews(`post ${url}`)) posts.push(url);
  }
  intercept(scope, "fetch", (proceed, [target, init]) => {
    // What is meant to outlive the page brings it no content.
    if (!init?.keepalive) notePost(init?.method ?? target?.method, target?.url ?? target);
    return proceed();
  });
  intercept(XMLHttpRequest.prototype, "open", (proceed, [method, address]) => {
    notePost(method, address);
    return proceed();
  });

  /** @param {Element | undefined} element */
  function portray(element) {
    if (!element) return null;
    const attributes = [...element.attributes].slice(0, 12);
    const parent = element.parentElement;
    return {
      name: element.localName,
      attributes: attributes.map(({ name, value }) => [name, value.slice(0, 200).toWellFormed()]),
      text: (element.textContent ?? "").trim().slice(0, 200).toWellFormed(),
      within: [parent?.localName, parent?.classList[0]].filter(Boolean).join("."),
    };
  }

  function newTexts() {
    const found = [];
    for (const element of dom.elements()) {
      for (let node = element.firstChild; node && texts.size < MAX_TEXTS; node = node.nextSibling) {
        const text = node.nodeType === Node.TEXT_NODE ? node.nodeValue?.trim() : "";
        if (!text || texts.has(text) || !element.checkVisibility({ visibilityProperty: true })) continue;
        texts.add(text);
        found.push(text.slice(0, 20000).toWellFormed());
      }
    }
    return found;
  }

  function newElements() {
    const found = [];
    sight.refresh();
    for (const element of dom.elements(BEARERS)) {
      const address = ["href", "src", "data"].map((name) => element.getAttribute(name)).find(Boolean);
      if (settled.get(element) === address) continue;
      settled.set(element, address);
      const url = URL.parse(address ?? "#", document.baseURI)?.href.replace(/#.*/, "");
      const key = `${element.localName} ${url}`;
      if (!url?.startsWith("http") || told.has(key)) continue;
      const obstacle = element.localName === "a" ? sight.obstacle(element) : undefined;
      if (obstacle) settled.delete(element);
      const side =
        element instanceof HTMLImageElement ? Math.max(element.naturalWidth, element.naturalHeight) : 0;
      if (isNews(obstacle ? `hidden ${key}` : key))
        found.push({ url, element: portray(element), obstacle, side });
    }
    return found;
  }

  function newCanvases() {
    return dom.elements("canvas").flatMap((canvas) => {
      const { width, height } = canvas.getBoundingClientRect();
      const isNew = width > 50 && height > 50 && isNews(`canvas ${canvas.id} ${canvas.className}`);
      return isNew
        ? [{ element: portray(canvas), share: (width * height) / (innerWidth * innerHeight) }]
        : [];
    });
  }

  return {
    portray,

    /** What has come since the last call. */
    survey() {
      const brought = { posts, readsClock };
      posts = [];
      if (surveyed === dom.tally.changes) return brought;
      surveyed = dom.tally.changes;
      return { ...brought, texts: newTexts(), bearers: newElements(), canvases: newCanvases() };
    },
  };
}
