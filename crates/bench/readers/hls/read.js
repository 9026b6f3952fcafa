import { FILMS } from "./build.js";

/** @param {import("../lib/reader.js").Reader} reader */
export async function read(reader) {
  /** @param {number} time */
  const watchUntil = (time) =>
    reader.view.waitForFunction((time) => Number(document.querySelector("video")?.currentTime) > time, time);
  for (const film of FILMS) {
    await reader.follow(film);
    await reader.step("play", async () => {
      await reader.view.press("video", "Space");
      await watchUntil(1);
    });
    await reader.step("seek", async () => {
      await reader.find("video").evaluate((/** @type {HTMLVideoElement} */ video) => {
        video.currentTime = 18;
      });
      await watchUntil(19);
    });
  }
}
