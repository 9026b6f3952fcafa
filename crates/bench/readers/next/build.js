import { renameSync } from "node:fs";
import { write } from "../lib/files.js";
import { buildWithNpm, copyProject } from "../lib/generator.js";
import { picture } from "../lib/picture.js";
import { paragraph, TOPICS } from "../lib/prose.js";

/** @param {string} origin */
export function build(origin) {
  copyProject("next");
  write(
    "project/places.json",
    JSON.stringify(Object.fromEntries(TOPICS.map((name) => [name, paragraph(name)]))),
  );
  for (const name of TOPICS) {
    for (const view of ["today", "formerly"])
      write(`project/public/${view}/${name}.png`, picture(view + name));
  }
  buildWithNpm(origin);
  renameSync("project/out", "site");
}
