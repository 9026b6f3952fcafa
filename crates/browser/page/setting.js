// Judges controls and frames by where they stand: on a bare page, in a form, or in what is never to be worked.

const NOT_FOR_ROBOTS = "captcha turnstile altcha challenge-form paypal apple-pay gpay"
  .split(" ")
  .flatMap((name) => [`[class*=${name} i]`, `[id*=${name} i]`])
  .join(",");

const TYPED =
  "textarea,input:not([type=button],[type=submit],[type=image],[type=reset],[type=hidden],[type=radio],[type=checkbox],[type=range])";

const FOOTERS = "footer,[role=contentinfo]";
/** Apart from a footer's, which a gate may have too. */
const hasFewLinks = () =>
  document.links.length - document.querySelectorAll(`:is(${FOOTERS}) a[href]`).length < 8;
const isBare = () => hasFewLinks() && (document.body?.innerText.length ?? 0) < 1000;
/** Whether it has room for a picture, a map or a page. @param {{width: number, height: number}} box */
const isStage = ({ width, height }) => width >= 200 && height >= 100;

/** Whether what is on show there takes a field or a POST to pass. A form for a message or a newsletter bars nothing. @param {Element | Document} part @param {boolean} hasPosted */
function takesForm(part, hasPosted) {
  // A dialog's boxes are ticked, or are no gate's.
  const ticked = part === document ? "" : ",[type=checkbox]";
  const field = `select,input:not([type=hidden],[type=search],[type=button],[type=submit],[type=password]${ticked})`;
  const isOpen = (/** @type {Element} */ each) =>
    each.checkVisibility() && !each.closest("form:has(textarea,[type=email])");
  const shows = (/** @type {string} */ selector) => [...part.querySelectorAll(selector)].some(isOpen);
  const sendsForm = shows(
    "form:not(:has([type=password],[type=search])) :is(button:not([type]),[type=submit])",
  );
  return shows("button,[type=button],[type=submit]") && (hasPosted || sendsForm || shows(field));
}

/** Whether a form only groups buttons or a dialog's boxes for a script, or drop-downs that navigate. It has nowhere to go. @param {Element} form */
function holdsSettings(form) {
  const matches = (/** @type {string} */ selector) => Element.prototype.matches.call(form, selector);
  const others = "textarea,input:not([type=checkbox],[type=submit],[type=button]),[formaction],[formmethod]";
  return (
    matches(`:not([action],[method=post i],:has(${others}))`) &&
    matches(":is(dialog,[role=dialog],[aria-modal=true]) *, :not(:has([type=checkbox]))") &&
    matches("[onsubmit*=location], :not(:has(select))")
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
    /^(http|about:srcdoc)/.test(location.href) &&
    innerWidth >= 200 &&
    innerHeight >= 60 &&
    !SHUNNED.test(location.host + location.pathname) &&
    !document.querySelector("[autocomplete^=cc-]") &&
    ![...document.querySelectorAll("[type=password]")].some((each) => each.checkVisibility())
  );
}
