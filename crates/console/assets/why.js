// What became of a URL.

import { get } from "./api.js";
import { attempt, field, form, h, linkTo, quiet } from "./dom.js";

/** @typedef {{url: string, outcome: string, reason: string, via: string[], collection?: string, elsewhere?: Why[]}} Why */

/** @param {string} url @returns {import("./dom.js").View<unknown>} */
export function why(url) {
  const input = h("input", { required: true, value: url, placeholder: "https://example.org/page" });
  const answer = h("div", { role: "status" });

  async function explain() {
    /** @type {Why} */
    const found = await get("why", { url: input.value });
    history.replaceState(null, "", `#why/${encodeURIComponent(found.url)}`);
    const tone = { archived: "good", queued: "", failed: "bad" }[found.outcome] ?? "wary";
    const chain = found.via.map((page) => h("li", {}, linkTo("why", page)));
    const site = linkTo("site", new URL(found.url).hostname.replace(/^www\./, ""));
    if (found.collection && !location.pathname.includes("/c/"))
      site.href = `c/${encodeURIComponent(found.collection)}/${site.hash}`;
    answer.replaceChildren(
      h("p", {}, h("span", { className: `badge ${tone}` }, found.outcome), " ", found.reason),
      ...(chain.length > 0 ? [quiet("The way from the seed:"), h("ol", {}, ...chain)] : []),
      h("p", {}, found.collection ? `Its site in ${found.collection}: ` : "Its site: ", site),
      ...(found.elsewhere ?? []).map((other) =>
        quiet(`In ${other.collection}: ${other.outcome}; ${other.reason}`),
      ),
    );
  }

  if (url) attempt(explain);
  const question = form(explain, field("URL", input), h("button", { className: "primary" }, "Explain"));
  return { nodes: [h("h1", {}, "What became of a URL?"), h("section", {}, question, answer)] };
}
