// The topics of the sites, and text that differs from page to page.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";

export const TOPICS = ["harbour", "lighthouse", "orchard", "quarry", "railway", "vineyard"];

const WORDS = readFileSync(new URL("../../applications/content/words.txt", import.meta.url), "utf8")
  .trim()
  .split(/\s+/);

/** @param {string} seed */
export function paragraph(seed) {
  const lots = createHash("sha512").update(seed).digest();
  return `The ${Array.from(lots, (lot) => WORDS[lot % WORDS.length]).join(" ")}.`;
}
