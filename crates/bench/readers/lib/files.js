// Writes and copies a site's files. Paths are relative to the folder being built.

import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/**
 * @param {string} path
 * @param {string | Buffer} content
 */
export function write(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
}

/**
 * @param {string} source a file or folder in node_modules
 * @param {string} path
 */
export function copyFromPackage(source, path) {
  cpSync(new URL(`../node_modules/${source}`, import.meta.url), path, { recursive: true });
}
