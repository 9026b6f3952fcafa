// Judges controls and frames by where they stand: in what may be a gate, or in what is never to be worked.

const NOT_FOR_ROBOTS = "captcha turnstile altcha challenge-form paypal apple-pay gpay"
  .split(" ")
  .flatMap((name) => [`[class*=${name} i]`, `[id*=${name} i]`])
  .join(",");

const isBare = () => document.links.length < 8 && (document.body?.innerText.length ?? 0) < 1000;

/** @param {boolean} hasPosted */
function isBarred(hasPosted) {
  const field = "select,input:not([type=hidden],[type=search],[type=button],[type=submit],[type=password])";
  const shows = (/** @type {string} */ selector) =>
    [...document.querySelectorAll(selector)].some((each) => each.checkVisibility());
  return isBare() && shows("button,[type=button],[type=submit]") && (hasPosted || shows(field));
}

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

/** @param {(element: Element) => Element | null} parentOf @returns {(element: Element) => boolean} */
function findDoors(parentOf) {
  const DIALOGS = "dialog,[role=dialog],[role=alertdialog],[aria-modal=true]";
  const NAMES = /consent|cookie|gdpr|age-?_?(gate|check|verif)/i;
  const bare = isBare();
  /** @type {Map<Element, boolean>} */
  const known = new Map();

  /** @param {Element | null} element @returns {boolean} */
  function isInDialog(element) {
    if (!element || element === document.body) return false;
    const verdict =
      known.get(element) ??
      (element.matches(DIALOGS) ||
        NAMES.test(`${element.id} ${element.getAttribute("class")}`) ||
        (!element.matches("nav,header,aside") &&
          (getComputedStyle(element).position === "fixed" || isInDialog(parentOf(element)))));
    known.set(element, verdict);
    return verdict;
  }
  return (element) => bare || isInDialog(element);
}
