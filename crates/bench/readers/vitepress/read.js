import { TOPICS } from "../lib/prose.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  for (const topic of TOPICS.slice(0, 4)) {
    await reader.follow(topic);
    await reader.see('img[alt="view"]');
  }
  await reader.click(".VPSwitchAppearance");
  await reader.click("#local-search button");
  await reader.type("#localsearch-input", "vineyard");
  await reader.click(".VPLocalSearchBox a.result");
}
