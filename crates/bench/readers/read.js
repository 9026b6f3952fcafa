// read.js NAME START: uses a site as a person would, and prints as JSON what it received and what went wrong.
// START is the live site's origin, or that origin's address in an archive.

import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { Reader } from "./lib/reader.js";

const [name, start] = process.argv.slice(2);
const { read } = await import(`./${name}/read.js`);
const reachable = start.includes("/web/") ? "*.localhost" : "*.test";
const browser = await chromium.launch({
  executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
  args: [
    `--host-resolver-rules=MAP ${reachable} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
    // This replaces Playwright's list, which denies frames the storage that readers' browsers give them.
    "--disable-features=Translate,HttpsUpgrades",
    "--no-proxy-server",
    "--disable-quic",
    // Consent dialogs hide from a browser that says it is automated.
    "--disable-blink-features=AutomationControlled",
  ],
});
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  const reader = new Reader(page, start);
  page.setDefaultTimeout(15_000);
  await reader.open("/");
  await read(reader);
  const { received, steps, leaked } = reader;
  console.log(JSON.stringify({ received: [...received], steps, leaked: [...leaked] }));
} finally {
  await browser.close();
}
