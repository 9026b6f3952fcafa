// One Deep Zoom picture of 265 tiles, between pages of text.

import { copyFromPackage, write } from "../lib/files.js";
import { writePages } from "../lib/pages.js";
import { picture } from "../lib/picture.js";

const [WIDTH, HEIGHT, TILE] = [4096, 3072, 256];

const DESCRIPTOR = `<?xml version="1.0" encoding="UTF-8"?>
<Image xmlns="http://schemas.microsoft.com/deepzoom/2008" Format="png" Overlap="0" TileSize="${TILE}">
<Size Width="${WIDTH}" Height="${HEIGHT}"/>
</Image>
`;

const VIEWER = `<div id="viewer" style="width: 1000px; height: 600px"></div>
<script src="/openseadragon/openseadragon.min.js"></script>
<script>
OpenSeadragon({ id: "viewer", prefixUrl: "/openseadragon/images/", tileSources: "/scans/painting.dzi" });
</script>`;

function writeTiles() {
  const top = Math.ceil(Math.log2(WIDTH));
  for (let level = 0; level <= top; level++) {
    const [width, height] = [WIDTH, HEIGHT].map((size) => Math.ceil(size / 2 ** (top - level)));
    for (let x = 0; x < width; x += TILE) {
      for (let y = 0; y < height; y += TILE) {
        const path = `site/scans/painting_files/${level}/${x / TILE}_${y / TILE}.png`;
        write(path, picture(path, Math.min(TILE, width - x), Math.min(TILE, height - y)));
      }
    }
  }
}

export function build() {
  for (const file of ["openseadragon.min.js", "images"]) {
    copyFromPackage(`openseadragon/build/openseadragon/${file}`, `site/openseadragon/${file}`);
  }
  write("site/scans/painting.dzi", DESCRIPTOR);
  writeTiles();
  const names = ["painter", "painting", "visit"];
  writePages({ language: "en", names, head: "", content: (name) => (name === "painting" ? VIEWER : "") });
}
