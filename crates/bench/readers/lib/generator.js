// Runs a site generator on a copy of an application's `project` folder.

import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { write } from "./files.js";
import { picture } from "./picture.js";
import { paragraph, TOPICS } from "./prose.js";

const OFFLINE = { NEXT_TELEMETRY_DISABLED: "1", NO_UPDATE_NOTIFIER: "1", DO_NOT_TRACK: "1" };

/** @param {string} application */
export function copyProject(application) {
  cpSync(new URL(`../${application}/project`, import.meta.url), "project", { recursive: true });
}

/**
 * @param {string} command words separated by spaces
 * @param {string} origin which the project's settings take from the environment
 */
export function run(command, origin) {
  const [program, ...words] = command.split(" ");
  const env = { ...process.env, ...OFFLINE, SITE_ORIGIN: origin };
  execFileSync(program, words, { cwd: "project", env, stdio: ["ignore", 2, 2] });
}

/** @param {string} origin */
export function buildWithNpm(origin) {
  run("npm ci --ignore-scripts --no-audit --no-fund", origin);
  run("npm run build", origin);
}

/**
 * Writes a Markdown page and a picture for each topic, and an index.
 * @param {string} folder
 */
export function writeManual(folder) {
  const links = TOPICS.map((topic) => `- [${topic}](./${topic}.md)`).join("\n");
  write(`${folder}/index.md`, `# Valley\n\n${paragraph("index")}\n\n${links}\n`);
  for (const topic of TOPICS) {
    const parts = [
      `# ${topic}`,
      paragraph(topic),
      "## Visiting",
      `${paragraph(`visiting ${topic}`)} *Open daily.*`,
      `\`\`\`js\nvisit("${topic}");\n\`\`\``,
      `![view](./${topic}.png)`,
    ];
    write(`${folder}/${topic}.md`, `${parts.join("\n\n")}\n`);
    write(`${folder}/${topic}.png`, picture(topic));
  }
}

/**
 * Writes a logo for each theme.
 * @param {string} folder
 */
export function writeLogos(folder) {
  for (const theme of ["light", "dark"]) write(`${folder}/logo-${theme}.png`, picture(theme, 64, 64));
}
