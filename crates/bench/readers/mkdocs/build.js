import { copyProject, run, writeManual } from "../lib/generator.js";

/** @param {string} origin */
export function build(origin) {
  copyProject("mkdocs");
  writeManual("project/docs");
  run("python3 -m venv venv", origin);
  run("venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt", origin);
  run("venv/bin/mkdocs build", origin);
}
