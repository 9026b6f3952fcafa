// build.js NAME FOLDER ORIGIN: builds an application's site in FOLDER/site, to be served at ORIGIN.

import { mkdirSync } from "node:fs";

const [name, folder, origin] = process.argv.slice(2);
const { build } = await import(`./${name}/build.js`);
mkdirSync(folder, { recursive: true });
process.chdir(folder);
build(origin);
