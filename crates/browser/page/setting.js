// Judges controls and frames by where they stand: in what may be a gate, or in what is never to be worked.

const NOT_FOR_ROBOTS = "captcha turnstile altcha challenge-form paypal apple-pay gpay"
  .split(" ")
  .flatMap((name) => [`[class*=${name} i]`, `[id*=${name} i]`])
  .join(",");

const FOOTERS = "footer,[role=contentinfo]";
/** Apart from a footer's, which a gate may have too. */
const hasFewLinks = () =>
  document.links.length - document.querySelectorAll(`:is(${FOOTERS}) a[href]`).length < 8;
const isBare = () => hasFewLinks() && (document.body?.innerText.length ?? 0) < 1000;
/** Whether it has room for a picture, a map or a page. @param {{width: number, height: number}} box */
const isStage = ({ width, height }) => width >= 200 && height >= 100;

/** @param {boolean} hasPosted */
function isBarred(hasPosted) {
  const field = "select,input:not([type=hidden],[type=search],[type=button],[type=submit],[type=password])";
  const shows = (/** @type {string} */ selector) =>
    [...document.querySelectorAll(selector)].some((each) => each.checkVisibility());
  const sendsForm = shows(
    "form:not(:has([type=password],[type=search])) :is(button:not([type]),[type=submit])",
  );
  return isBare() && shows("button,[type=button],[type=submit]") && (hasPosted || sendsForm || shows(field));
}

/** Whether a form only groups a dialog's boxes for a script, as that of a consent may. It has nowhere to go. @param {Element} form */
function holdsSettings(form) {
  const matches = (/** @type {string} */ selector) => Element.prototype.matches.call(form, selector);
  return (
    matches(
      ":is(dialog,[role=dialog],[aria-modal=true]) :not([action],[method=post i]):has([type=checkbox])",
    ) && !matches(":has(select,textarea,input:not([type=checkbox]),[formaction],[formmethod])")
  );
}

/** What stands close around it, from its parent outwards. @param {Element} element */
function surroundingsOf({ parentElement: parent }) {
  return [parent, parent?.parentElement, parent?.parentElement?.parentElement].filter((each) => !!each);
}

/** ASP.NET has one form around the whole page, so there only the fields near a control are its own. @param {Element} form @param {Element} control */
function partOf(form, control) {
  if (!Element.prototype.querySelector.call(form, "[name=__VIEWSTATE],main,nav")) return form;
  return surroundingsOf(control).findLast((each) => each !== form && form.contains(each)) ?? form;
}

/** Those that may send what stands before them. A drop-down's stand-in is none. */
const BUTTONS =
  ":is(button,[type=button],[type=submit],[type=image],a[href^=javascript],a[href='#'],img[onclick]):not([aria-haspopup],[role=combobox])";

/** The first that follows a field closely, as in the next column of its row. @param {Element} field @param {string} selector */
function nextAfter(field, selector) {
  const follows = (/** @type {Element} */ each) =>
    field.compareDocumentPosition(each) & Node.DOCUMENT_POSITION_FOLLOWING;
  for (const around of surroundingsOf(field)) {
    const next = [...around.querySelectorAll(selector)].find(follows);
    if (next) return next;
  }
}

/** The buttons that send what a reader would type, with or without a form. @param {Dom} dom */
const findSenders = (dom) =>
  dom
    .elements("input:is([type=email],[type=password],[type=tel]),textarea:not([readonly])")
    .filter((field) => field.checkVisibility())
    .flatMap((field) => nextAfter(field, BUTTONS) ?? []);

/** Whether another domain's frame may be a viewer or a dialog, and is no login, payment or challenge. */
function isForReaders() {
  const SHUNNED =
    /captcha|challenge|turnstile|checkout|payment|paypal|stripe|log-?in|sign-?in|oauth|accounts\./i;
  return (
    location.protocol.startsWith("http") &&
    innerWidth >= 200 &&
    innerHeight >= 60 &&
    !SHUNNED.test(location.host + location.pathname) &&
    !document.querySelector("[type=password],[autocomplete^=cc-]")
  );
}

/** @param {(element: Element) => Element | null} parentOf */
function findDoors(parentOf) {
  const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
  const NAMES = /consent|cookie|gdpr|age-?_?(gate|check|verif)/i;
  const LITTLE_TEXT = 200;
  const MOST_BOXES = 3;
  const ROBOT_CHECK = /rob[oô]t?|робот|human|mensch|ロボット|机器人|로봇/i;
  const [bare, fewLinks] = [isBare(), hasFewLinks()];
  /** @type {Map<Element, boolean>} */
  const known = new Map();
  /** @type {Map<Element | undefined, boolean>} */
  const lone = new Map();

  const isNamedAsGate = (/** @type {Element} */ element) =>
    NAMES.test(`${element.id} ${element.getAttribute("class")}`);

  /** @param {Element | null} element @returns {boolean} */
  function isInDialog(element) {
    if (!element || element === document.body) return false;
    const verdict =
      known.get(element) ??
      (element.matches(DIALOGS) ||
        isNamedAsGate(element) ||
        (!element.matches("nav,header,aside") &&
          (getComputedStyle(element).position === "fixed" || isInDialog(parentOf(element)))));
    known.set(element, verdict);
    return verdict;
  }

  /** The element and those around it, as far as they are in a dialog. @param {Element} element */
  function dialogAround(element) {
    const layers = [];
    for (let at = /** @type {Element | null} */ (element); at && isInDialog(at); at = parentOf(at))
      layers.push(at);
    return layers;
  }

  const leadsOn = () =>
    [...document.links].some(
      (link) =>
        link.origin === location.origin &&
        link.pathname + link.search !== location.pathname + location.search &&
        !isInDialog(link) &&
        !offersLocale(link) &&
        !link.closest(FOOTERS),
    );

  /** Whether the page holds nothing for a reader who does not answer. @param {Element} [dialog] That asks. */
  function standsAlone(dialog) {
    if (!fewLinks || window !== top) return false;
    const lengthOf = (/** @type {any} */ element) => element?.innerText?.length ?? 0;
    const hasText = lengthOf(document.body) - lengthOf(dialog) >= LITTLE_TEXT;
    // A page that is itself the question may have a welcome or an imprint.
    return dialog ? !hasText && !leadsOn() : !(hasText && leadsOn());
  }

  /** @param {Element} control One that is on show. */
  function standingOf(control) {
    // A gate that is a page of its own may have a long warning to read.
    if (!fewLinks && !isInDialog(control)) return {};
    const layers = dialogAround(control);
    const alone = lone.get(layers.at(-1)) ?? standsAlone(layers.at(-1));
    lone.set(layers.at(-1), alone);
    const locale = !alone && offersLocale(control) && !layers.some(isNamedAsGate);
    return { door: !locale, alone, locale, dialog: layers.length > 0 };
  }

  /** The boxes that must be ticked at a gate which is all that its page has, and asks for nothing else. @param {Element} control */
  function boxesBefore(control) {
    if (!bare || !control.matches("button,a,[type=button],[role=button]")) return [];
    const dialog = dialogAround(control).at(-1);
    const fields = [
      ...(dialog ?? document.body).querySelectorAll("select,textarea,input:not([type=hidden],[type=button])"),
    ];
    const isAssent = (/** @type {any} */ field) =>
      field.type === "checkbox" &&
      !field.form &&
      !field.closest(NOT_FOR_ROBOTS) &&
      !ROBOT_CHECK.test(field.parentElement.textContent);
    return fields.length <= MOST_BOXES && fields.every(isAssent) && standsAlone(dialog)
      ? fields.filter((each) => !each.matches(":checked"))
      : [];
  }

  return { standingOf, isInDialog, boxesBefore };
}
