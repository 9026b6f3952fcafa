import { buildWithNpm, copyProject, writeLogos, writeManual } from "../lib/generator.js";

/** @param {string} origin */
export function build(origin) {
  copyProject("docusaurus");
  writeManual("project/docs");
  writeLogos("project/static");
  buildWithNpm(origin);
}
