import { TOPICS } from "../lib/prose.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  for (const topic of TOPICS.slice(0, 4)) {
    await reader.follow(topic);
    await reader.click('button:has-text("As it was")');
    await reader.see('img[alt="formerly"]');
  }
  await reader.follow("Valley");
}
