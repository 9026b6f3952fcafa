// Finds the controls that may answer a gate.

const LITTLE_TEXT = 200;
const TICKED = ":checked,[aria-checked=true]";

/** Whether the page has something to read outside it. @param {Element} [dialog] */
function hasTextBeside(dialog) {
  const lengthOf = (/** @type {any} */ element) => element?.innerText?.length ?? 0;
  return lengthOf(document.body) - lengthOf(dialog) >= LITTLE_TEXT;
}

/** @param {(element: Element) => Element | null} parentOf @param {() => Element | undefined} barrier */
function findDoors(parentOf, barrier) {
  const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
  const NAMES = /consent|cookie|gdpr|age-?_?(gate|check|verif)/i;
  /** A consent has one for each purpose. More are a list of firms. */
  const MOST_BOXES = { alone: 3, inConsent: 40 };
  const COOKIES =
    /cookie|çerez|ciastecz|eväste|kakor|kapsler|kolačić|küpsis|piškot|sīkdat|slapuk|süti|бисквит|куки|עוגיות|تعريف الارتباط|کوکی|คุกกี้|クッキー|쿠키/i;
  const AGES = /(?<!\d)(1[689]|2[01])(?!\d)/;
  const SWITCHES = ":is([role=switch],[role=checkbox]):not(input,:disabled,[aria-disabled=true])";
  const SUBSCRIPTION = /newsletter|subscri|abonn/i;
  const ROBOT_CHECK = /rob[oô]t?|робот|human|mensch|ロボット|机器人|로봇/i;
  const [bare, fewLinks] = [isBare(), hasFewLinks()];
  /** @type {Map<Element, boolean>} */
  const known = new Map();
  /** @type {Map<Element | undefined, boolean>} */
  const lone = new Map();
  /** @type {Map<Element, boolean>} */
  const asking = new Map();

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
    const hasText = hasTextBeside(dialog);
    // A page that is itself the question may have a welcome or an imprint.
    return dialog ? !hasText && !leadsOn() : !(hasText && leadsOn());
  }

  /** Whether a dialog asks for a consent, or covers the page to ask for an age. @param {Element[]} layers */
  function isGate(layers) {
    const dialog = layers.at(-1);
    if (!dialog || layers.some(isNamedAsGate)) return dialog !== undefined;
    const asks = () =>
      COOKIES.test(dialog.textContent) || (AGES.test(dialog.textContent) && !!barrier()?.contains(layers[0]));
    if (!asking.has(dialog)) asking.set(dialog, asks() && hasTextBeside(dialog));
    return asking.get(dialog);
  }

  /** @param {Element} control One that is on show. */
  function standingOf(control) {
    // A gate that is a page of its own may have a long warning to read.
    if (!fewLinks && !isInDialog(control)) return {};
    const layers = dialogAround(control);
    const alone = lone.get(layers.at(-1)) ?? standsAlone(layers.at(-1));
    lone.set(layers.at(-1), alone);
    const locale = !alone && offersLocale(control) && !layers.some(isNamedAsGate);
    return { door: !locale, alone, locale, dialog: layers.length > 0, gate: isGate(layers) };
  }

  /** The boxes to tick first at a gate that asks for nothing else. @param {Element} control */
  function boxesBefore(control) {
    if (!control.matches(`:is(button,a,[type=button],[type=submit],[role=button]):not(${SWITCHES})`))
      return [];
    const layers = dialogAround(control);
    const dialog = layers.at(-1);
    if (!isGate(layers) && !(bare && standsAlone(dialog))) return [];
    const fields = [
      ...(dialog ?? document.body).querySelectorAll(
        `select,textarea,input:not([type=hidden],[type=button],[type=submit],:disabled),${SWITCHES}`,
      ),
    ].filter((each) => each.parentElement?.checkVisibility());
    const labelOf = (/** @type {any} */ field) =>
      `${field.name} ${(field.labels?.[0] ?? field.parentElement).textContent}`;
    const isAssent = (/** @type {any} */ field) =>
      (field.type === "checkbox" || field.matches(SWITCHES)) &&
      (!field.form || holdsSettings(field.form)) &&
      !field.closest(NOT_FOR_ROBOTS) &&
      !ROBOT_CHECK.test(field.parentElement.textContent);
    return fields.length <= MOST_BOXES[isGate(layers) ? "inConsent" : "alone"] && fields.every(isAssent)
      ? fields.filter((each) => !each.matches(TICKED) && !SUBSCRIPTION.test(labelOf(each)))
      : [];
  }

  return { standingOf, isInDialog, boxesBefore };
}
