// read.js NAME ORIGIN: uses a live site as a person would, and prints the URL of each GET that succeeded.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { Reader } from "./lib/reader.js";

const [name, origin] = process.argv.slice(2);
const { read } = await import(`./${name}/read.js`);
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: [
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--disable-quic",
    // Consent dialogs hide from a browser that says it is automated.
    "--disable-blink-features=AutomationControlled",
  ],
});
try {
  const page = await browser.newPage({ baseURL: origin, viewport: { width: 1440, height: 900 } });
  const reader = new Reader(page);
  await reader.open("/");
  await read(reader);
  await reader.rest();
  console.log([...reader.received].sort().join("\n"));
} finally {
  await browser.close();
}
