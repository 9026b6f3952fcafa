import { NAMES } from "./build.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  await reader.click(".cm-btn-accept-all");
  for (const name of NAMES) {
    await reader.follow(name);
    await reader.see("#gallery img");
  }
}
