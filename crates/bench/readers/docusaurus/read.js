import { TOPICS } from "../lib/prose.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  for (const topic of TOPICS.slice(0, 4)) {
    await reader.follow(topic);
    await reader.see('img[alt="view"]');
  }
  await reader.click('button[aria-label*="dark and light"]');
  await reader.type(".navbar__search-input", "vineyard");
  await reader.click('[role="option"]');
}
