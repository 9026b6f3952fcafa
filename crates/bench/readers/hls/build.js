// Three films of 12 segments, each in one rendition. As is usual, none loads until it is played.

import { execFileSync } from "node:child_process";
import { copyFromPackage, write } from "../lib/files.js";
import { writePages } from "../lib/pages.js";
import { picture } from "../lib/picture.js";
import { TOPICS } from "../lib/prose.js";

export const FILMS = TOPICS.slice(0, 3);

/** @param {string} name */
const player = (name) => `<video controls width="640" poster="/films/${name}/poster.png"></video>
<script>
const video = document.querySelector("video");
const hls = new Hls({ autoStartLoad: false });
hls.loadSource("/films/${name}/master.m3u8");
hls.attachMedia(video);
video.addEventListener("play", () => hls.startLoad(), { once: true });
</script>`;

/**
 * @param {string} name
 * @param {number} number
 */
function writeFilm(name, number) {
  write(`site/films/${name}/poster.png`, picture(name));
  const options = [
    "-loglevel error",
    `-f lavfi -i testsrc2=size=160x90:rate=10:duration=24,hue=h=${100 * number}`,
    `-f lavfi -i sine=frequency=${300 + 100 * number}:duration=24`,
    "-c:v libx264 -preset ultrafast -pix_fmt yuv420p -g 20 -b:v 100k -c:a aac -b:a 32k -shortest",
    `-f hls -hls_time 2 -hls_playlist_type vod -hls_segment_type ${number % 2 ? "fmp4" : "mpegts"}`,
    "-master_pl_name master.m3u8 film.m3u8",
  ];
  execFileSync("ffmpeg", options.join(" ").split(" "), { cwd: `site/films/${name}` });
}

export function build() {
  copyFromPackage("hls.js/dist/hls.min.js", "site/hls.min.js");
  FILMS.forEach(writeFilm);
  writePages({ language: "en", names: FILMS, head: '<script src="/hls.min.js"></script>', content: player });
}
