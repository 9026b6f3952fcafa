// What became of a URL.

import { get } from "./api.js";
import { attempt, field, form, h, linkTo, quiet } from "./dom.js";

/** @param {string} url @returns {import("./dom.js").View} */
export function why(url) {
  const input = h("input", { required: true, value: url, placeholder: "https://example.org/page" });
  const answer = h("div", { role: "status" });

  async function explain() {
    /** @type {{url: string, outcome: string, reason: string, via: string[]}} */
    const found = await get("why", { url: input.value });
    history.replaceState(null, "", `#why/${encodeURIComponent(found.url)}`);
    const tone = { archived: "good", queued: "", failed: "bad" }[found.outcome] ?? "wary";
    const chain = found.via.map((page) => h("li", {}, linkTo("why", page)));
    answer.replaceChildren(
      h("p", {}, h("span", { className: `badge ${tone}` }, found.outcome), " ", found.reason),
      ...(chain.length > 0 ? [quiet("The way from the seed:"), h("ol", {}, ...chain)] : []),
      h("p", {}, "Its site: ", linkTo("site", new URL(found.url).hostname.replace(/^www\./, ""))),
    );
  }

  if (url) attempt(explain);
  const question = form(explain, field("URL", input), h("button", { className: "primary" }, "Explain"));
  return { nodes: [h("h1", {}, "What became of a URL?"), h("section", {}, question, answer)] };
}
