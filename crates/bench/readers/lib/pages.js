// Plain pages around a library: a home page, and others that share its menu.

import { write } from "./files.js";
import { paragraph } from "./prose.js";

/**
 * @param {object} site
 * @param {string} site.language
 * @param {string[]} site.names of the pages besides the home page
 * @param {string} site.head on every page
 * @param {(name: string) => string} site.content of a named page
 * @param {(name: string) => string} [site.text] of any page
 */
export function writePages({ language, names, head, content, text = paragraph }) {
  const menu = names.map((name) => `<a href="/${name}/">${name}</a>`).join(" ");
  /** @type {(name: string, body: string) => string} */
  const page = (name, body) => `<!doctype html>
<html lang="${language}">
<head><meta charset="utf-8"><title>${name}</title>${head}</head>
<body><nav>${menu}</nav><main><h1>${name}</h1><p>${text(name)}</p>${body}</main></body>
</html>
`;
  write("site/index.html", page("Valley", ""));
  for (const name of names) write(`site/${name}/index.html`, page(name, content(name)));
}
