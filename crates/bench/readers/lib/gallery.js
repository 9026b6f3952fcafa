// What the consent dialogs hold back: a script that fetches a page's album and shows its pictures.

import { createHash } from "node:crypto";
import { write } from "./files.js";
import { picture } from "./picture.js";

const SCRIPT = `{
  const gallery = document.querySelector("#gallery");
  fetch("/albums/" + gallery.dataset.album + ".json").then((answer) => answer.json()).then((album) => {
    for (const id of album.pictures) gallery.appendChild(new Image(256)).src = "/photos/" + id + ".png";
  });
}
`;

/**
 * Writes /gallery.js, and for each name an album and a page to be framed, /frames/NAME.html.
 * @param {string[]} names
 */
export function writeGalleries(names) {
  write("site/gallery.js", SCRIPT);
  for (const name of names) {
    // Ids that cannot be counted up to.
    const ids = [1, 2, 3].map((n) => createHash("sha256").update(`${name}${n}`).digest("hex").slice(0, 10));
    write(`site/albums/${name}.json`, JSON.stringify({ pictures: ids }));
    for (const id of ids) write(`site/photos/${id}.png`, picture(id));
    write(`site/frames/${name}.html`, `<!doctype html><title>${name}</title><img src="${name}.png" alt="">`);
    write(`site/frames/${name}.png`, picture(name));
  }
}
