import { buildWithNpm, copyProject, writeLogos, writeManual } from "../lib/generator.js";

/** @param {string} origin */
export function build(origin) {
  copyProject("vitepress");
  writeManual("project");
  writeLogos("project/public");
  buildWithNpm(origin);
}
