// Sets a frame up before its own scripts run, and gives the driver its commands.

/**
 * @param {number} epoch
 * @param {boolean} postsBack
 * @param {{inspectPage?: typeof inspectPage, tourPage?: typeof tourPage}} extras
 */
function startFrame(epoch, postsBack, extras) {
  const stringify = JSON.stringify;
  const parseUrl = URL.parse;
  /** @type {Set<string>} */
  const reported = new Set();
  /** @type {Set<string>} */
  const paths = new Set();
  /** @type {string[][]} */
  let outbox = [];

  /** Prototype gives arrays a `toJSON` that makes text of them. @param {string[][]} sightings */
  const tell = (sightings) =>
    scope.__messorReport(`[${sightings.map((parts) => `[${parts.map((part) => stringify(part))}]`)}]`);

  function flush() {
    tell(outbox);
    outbox = [];
  }

  /** @type {Reporter} */
  function report(address, how, detail = "") {
    if (!address || String(address).startsWith("data:")) return;
    const text = String(address).replace(/#(?![!/]).*/, "");
    const sighting = `${how} ${detail} ${document.baseURI} ${text}`;
    if (reported.has(sighting) && how !== "navigation") return;
    reported.add(sighting);
    clock.counts.sightings++;
    clock.counts.paths = paths.add(text.replace(/\?.*/, "")).size;
    const onTheWeb = text.replace(/^(webcals?|feed|itpc):\/\//i, "//");
    const url = parseUrl(onTheWeb, document.baseURI)?.href;
    if (url && outbox.push([url, how, detail]) === 1) Promise.resolve().then(flush);
  }

  seedChance();
  offerBlindWebGl();
  offerFullScreen();
  const clock = installClock(epoch);
  const calls = watchCalls(clock);
  const guard = guardPage(report, postsBack);
  const storage = watchStorage((sighting) => tell([sighting]));
  const dom = watchDom(clock, report);
  const listeners = watchListeners();
  const controls = findControls(dom, listeners, guard.mayPage, clock);
  const scroller = makeScroller(dom, listeners, clock, () => reported.size + calls.count());
  const inspector = extras.inspectPage?.(dom);
  const tour = extras.tourPage && {
    ...extras.tourPage(dom, clock),
    letFormsRun() {
      guard.letsFormsRun = true;
    },
  };

  // Nothing is drawn, and no image decoded, unless a screenshot is taken.
  const veil = new CSSStyleSheet();
  veil.replaceSync(":root { opacity: 0 !important }");
  document.adoptedStyleSheets = [veil];

  let [laidOut, listed] = [-1, -1];
  const route = () => location.pathname + location.search;
  const entry = () => scope.navigation?.currentEntry?.index ?? 0;
  let home = { route: route(), entry: 0 };
  /** @type {number | undefined} */
  let firstEntry;
  const look = () => ({
    ...dom.tally,
    away: route() !== home.route && entry() > home.entry,
    route: hash(route()),
    state: dom.state(),
  });

  // These observers hear nothing until the browser has made a frame.
  let needsFrames = false;
  for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
    intercept(prototype, "observe", (proceed) => {
      needsFrames = true;
      laidOut = -1;
      return proceed();
    });
  }

  // These change nothing in the DOM, and their effects come with a frame.
  for (const name of ["animate", "scroll", "scrollBy", "scrollTo", "scrollIntoView"]) {
    intercept(Element.prototype, name, (proceed) => {
      if (window.event?.type === "click") laidOut = -1;
      return proceed();
    });
  }
  // Its requests are answered although it has no network, and it has no window's frame.
  Object.defineProperty(Navigator.prototype, "onLine", { get: () => true });
  Object.assign(scope, { outerWidth: screen.width, outerHeight: screen.height });

  // The driver may hear of a worker only after the page has gone quiet.
  scope.Worker = new Proxy(Worker, {
    construct(target, args, derived) {
      report(location.href, "worker");
      return Reflect.construct(target, args, derived);
    },
  });
  intercept(scope, "matchMedia", (proceed, [query]) => {
    if (/width|color-scheme/.test(query)) report(location.href, "screen");
    return proceed();
  });

  /** Tells the driver how it would look if a script sent the form around a control. @param {Element} [control] */
  function noteForm(control) {
    const form = control?.closest("form");
    if (!form) return;
    const action = parseUrl(Element.prototype.getAttribute.call(form, "action") ?? "", document.baseURI);
    const query = `${new URLSearchParams(/** @type {any} */ (new FormData(form)))}`;
    // One that leads to its own page only filters that, so any other request for the page is not the form's.
    const isElsewhere = action && action.pathname !== location.pathname;
    tell([[isElsewhere ? action.href : location.href, isElsewhere ? "action" : "fields", query]]);
  }

  /** Goes back within this document. @param {number} steps */
  async function back(steps) {
    const from = entry();
    history.go(-steps);
    await clock.wait((done) =>
      scope.navigation?.addEventListener("currententrychange", done, { once: true }),
    );
    return entry() < from;
  }

  expose({
    ...tour,

    /** @param {number} span */
    async advance(span) {
      const loading = document.readyState !== "complete";
      if (!loading) dom.start();
      const mood = await clock.advance(span, loading);
      if (mood !== "quiet" || laidOut === dom.tally.changes) return mood;
      laidOut = dom.tally.changes;
      const animations = document.getAnimations();
      for (const animation of animations) {
        if (animation.effect?.getComputedTiming().endTime === Infinity) animation.pause();
        else if (animation.playbackRate && animation.timeline === document.timeline) animation.finish();
      }
      // Layout alone is enough to ask for fonts and background images.
      document.documentElement?.getBoundingClientRect();
      if (needsFrames || animations.length > 0) await clock.frame();
      return "stirred";
    },

    async scroll() {
      dom.restless.stop();
      if (!scroller.step()) return false;
      clock.hesitate();
      calls.noteStep();
      await clock.frame();
      return true;
    },

    /** The controls, or null if the page is as it was at the last call. */
    controls() {
      // New data may only redraw a canvas.
      const version = () => dom.tally.changes + dom.tally.offers + clock.counts.requests;
      if (listed === version()) return null;
      const list = controls.list(guard.clicked);
      listed = version();
      return list;
    },

    /** @param {number} index @returns The look of the page before. */
    click(index) {
      guard.clicked = true;
      dom.restless.stop();
      home = { route: route(), entry: entry() };
      firstEntry ??= home.entry;
      const before = look();
      storage.mark();
      scroller.noteClick();
      clock.hesitate();
      calls.noteStep();
      clock.noteClick();
      noteForm(controls.at(index));
      guard.noteControl(controls.at(index));
      controls.click(index);
      return before;
    },

    survey: () => inspector?.survey(),
    /** @param {number} index */
    portray: (index) => inspector?.portray(controls.at(index)),

    look() {
      storage.compare();
      return look();
    },
    forget: storage.forget,
    storedSize: storage.size,
    rewind: scroller.rewind,

    async retrace() {
      const moved = scroller.retrace();
      if (moved) await clock.frame();
      return moved;
    },
    forms: guard.forms,
    isForReaders,
    isBare,
    /** @param {boolean} hasPosted */
    isBarred: (hasPosted) => isBare() && takesForm(document, hasPosted),
    /** A box for an address only offers a newsletter. @param {boolean} hasPosted */
    isCovered(hasPosted) {
      const barrier = controls.barrier();
      return !!barrier && !barrier.querySelector("[type=email]") && takesForm(barrier, hasPosted);
    },
    restore: storage.restore,
    comeBack: () => back(entry() - home.entry),
    /** Leaves a route that lives in the fragment. */
    retreat: () => entry() > (firstEntry ?? Infinity) && back(1),

    /** @param {boolean} drawn */
    draw(drawn) {
      veil.disabled = drawn;
    },

    /** @param {number} limit */
    text: (limit) => (document.body?.innerText ?? "").slice(0, limit).toWellFormed(),
  });
}
