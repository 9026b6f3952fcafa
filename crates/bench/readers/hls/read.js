import { FILMS } from "./build.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  const { page } = reader;
  /** @param {number} time */
  const watchUntil = (time) =>
    page.waitForFunction((time) => Number(document.querySelector("video")?.currentTime) > time, time);
  for (const film of FILMS) {
    await reader.follow(film);
    await page.press("video", "Space");
    await watchUntil(1);
    await page.locator("video").evaluate((/** @type {HTMLVideoElement} */ video) => {
      video.currentTime = 18;
    });
    await watchUntil(19);
    await reader.rest();
  }
}
