// Knows the controls that offer a language or a region. A language is offered by its own name, or it would go unread.

const LANGUAGE_NAMES = new RegExp(
  `(?<!\\p{L})(?:${`english deutsch français español castellano português italiano nederlands dansk svenska norsk suomi
    suomeksi íslenska polski polsku čeština česky slovenčina slovensky slovenščina hrvatski srpski magyar magyarul română
    català galego euskara cymraeg gaeilge malti eesti latviešu lietuvių shqip türkçe bahasa kiswahili afrikaans ελληνικά
    русский русском українська українською български српски македонски עברית العربية بالعربية فارسی اردو हिन्दी हिंदी বাংলা`
    .split(/\s+/)
    .join("|")})(?!\\p{L})|tiếng việt|ภาษาไทย|中文|日本語|한국어`,
  "iu",
);

/** @param {Element} control */
function offersLocale(control) {
  const text = `${control.textContent} ${control.getAttribute("aria-label")} ${control.querySelector("img")?.alt}`;
  const isMark = (/** @type {string} */ name) =>
    /^(hreflang|data-(.*-)?(lang|language|locale|region|country))$/.test(name);
  const isCode = /^[a-z]{2}([-_]\w{2})?$/.test(control.getAttribute("value") ?? "");
  if (isCode && control.closest("select")?.querySelector("[value|=en]")) return true;
  return control.getAttributeNames().some(isMark) || (text.length < 120 && LANGUAGE_NAMES.test(text));
}
