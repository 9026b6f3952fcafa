// A map of 341 tiles on five levels, with a marker and its pop-up, between pages of text.

import { copyFromPackage, write } from "../lib/files.js";
import { writePages } from "../lib/pages.js";
import { picture } from "../lib/picture.js";

const MAX_ZOOM = 4;

const MAP = `<div id="map" style="width: 1000px; height: 600px"></div>
<script src="/leaflet/leaflet.js"></script>
<script>
const map = L.map("map").setView([20, 10], 1);
L.tileLayer("/tiles/{z}/{x}/{y}.png", { maxZoom: ${MAX_ZOOM} }).addTo(map);
L.marker([20, 10]).addTo(map).bindPopup('<img src="/photos/mill.png" width="128" alt="The mill">');
</script>`;

export function build() {
  copyFromPackage("leaflet/dist", "site/leaflet");
  for (let zoom = 0; zoom <= MAX_ZOOM; zoom++) {
    for (let x = 0; x < 2 ** zoom; x++) {
      for (let y = 0; y < 2 ** zoom; y++) {
        const path = `site/tiles/${zoom}/${x}/${y}.png`;
        write(path, picture(path, 256, 256));
      }
    }
  }
  write("site/photos/mill.png", picture("mill"));
  writePages({
    language: "en",
    names: ["history", "map", "visit"],
    head: '<link rel="stylesheet" href="/leaflet/leaflet.css">',
    content: (name) => (name === "map" ? MAP : ""),
  });
}
