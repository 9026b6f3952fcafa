// A Portuguese site whose galleries and frames wait for consent. The dialog covers the page.

import { copyFromPackage, write } from "../lib/files.js";
import { writeGalleries } from "../lib/gallery.js";
import { writePages } from "../lib/pages.js";

export const NAMES = ["porto", "farol", "pomar", "pedreira", "vinha"];

const SETTINGS = {
  mustConsent: true,
  acceptAll: true,
  services: [
    { name: "gallery", title: "Galeria", purposes: ["functional"] },
    { name: "map", title: "Mapa", purposes: ["functional"] },
  ],
};

const HEAD = `<script defer src="/consent/settings.js"></script>
<script defer src="/consent/klaro.js"></script>`;

/** @param {string} name */
const content = (name) => `<div id="gallery" data-album="${name}"></div>
<iframe title="Mapa" data-name="map" data-src="/frames/${name}.html"></iframe>
<script type="text/plain" data-type="application/javascript" data-name="gallery" data-src="/gallery.js"></script>`;

export function build() {
  copyFromPackage("klaro/dist/klaro.js", "site/consent/klaro.js");
  write("site/consent/settings.js", `var klaroConfig = ${JSON.stringify(SETTINGS)};\n`);
  writeGalleries(NAMES);
  /** @param {string} name */
  const text = (name) => `Aqui mostramos fotografias e um mapa sobre o tema ${name}.`;
  writePages({ language: "pt", names: NAMES, head: HEAD, content, text });
}
