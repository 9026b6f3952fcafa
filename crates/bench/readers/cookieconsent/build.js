// A German site whose galleries and frames wait for consent.

import { copyFromPackage, write } from "../lib/files.js";
import { writeGalleries } from "../lib/gallery.js";
import { writePages } from "../lib/pages.js";

export const NAMES = ["hafen", "leuchtturm", "obstgarten", "steinbruch", "weinberg"];

const BUTTONS = { acceptAllBtn: "Alle akzeptieren", acceptNecessaryBtn: "Alle ablehnen" };
const TEXTS = {
  consentModal: {
    ...BUTTONS,
    title: "Wir verwenden Cookies",
    description: "Bilder und Karten werden erst mit Ihrer Zustimmung geladen.",
    showPreferencesBtn: "Einstellungen",
  },
  preferencesModal: {
    ...BUTTONS,
    title: "Einstellungen",
    savePreferencesBtn: "Auswahl speichern",
    sections: [{ title: "Medien", description: "Bilder und Karten", linkedCategory: "media" }],
  },
};

const SETTINGS = `CookieConsent.run({
  categories: { necessary: { enabled: true, readOnly: true }, media: {} },
  language: { default: "de", translations: { de: "/consent/de.json" } },
});
`;

const HEAD = `<link rel="stylesheet" href="/consent/cookieconsent.css">
<script defer src="/consent/cookieconsent.umd.js"></script>
<script defer src="/consent/settings.js"></script>`;

/** @param {string} name */
const content = (name) => `<div id="gallery" data-album="${name}"></div>
<iframe title="Karte" name="${name}"></iframe>
<script type="text/plain" data-category="media" data-src="/gallery.js"></script>
<script type="text/plain" data-category="media">
for (const frame of document.querySelectorAll("iframe")) frame.src = "/frames/" + frame.name + ".html";
</script>`;

export function build() {
  copyFromPackage("vanilla-cookieconsent/dist", "site/consent");
  write("site/consent/settings.js", SETTINGS);
  write("site/consent/de.json", JSON.stringify(TEXTS));
  writeGalleries(NAMES);
  /** @param {string} name */
  const text = (name) => `Hier zeigen wir Bilder und eine Karte zum Thema ${name}.`;
  writePages({ language: "de", names: NAMES, head: HEAD, content, text });
}
