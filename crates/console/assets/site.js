// One site: how it stands, what it was asked and will be asked, and its controls.

import { act, get, sparingly } from "./api.js";
import { button, card, field, fill, form, h, linkTo, quiet, table, totals } from "./dom.js";
import { badge, count, estimate, moment, quotaOf, remarkOn, size, span } from "./format.js";
import { block, ownerTick, unblock } from "./steer.js";

const SHOWN = 15;

/** @typedef {{operator_ms: number, owner_ms: number}} Slowed */

/** @param {string} site @param {Slowed} slowed */
function slowDowns(site, { operator_ms, owner_ms }) {
  const line = (/** @type {number} */ ms, /** @type {boolean} */ owner) =>
    h(
      "p",
      {},
      `Slowed to ${span(ms / 1000)} ${owner ? "at its owner's request" : "for this harvest"} `,
      button("Lift", () => act({ action: "slow", site, delay: "0", owner })),
    );
  return [...(operator_ms ? [line(operator_ms, false)] : []), ...(owner_ms ? [line(owner_ms, true)] : [])];
}

/** @param {string} site @param {HTMLElement} slowed */
function controls(site, slowed) {
  const [owner, ownerLabel] = ownerTick();
  const delay = h("input", { required: true, placeholder: "30s" });
  const captures = h("input", { type: "number", min: "1", placeholder: "20000" });
  const bytes = h("input", { placeholder: "2GB" });
  const pattern = h("input", { placeholder: "all of the site" });
  const raise = () =>
    act({
      action: "quota",
      site,
      captures: captures.value ? Number(captures.value) : null,
      bytes: bytes.value || null,
    });
  const query = new URLSearchParams({ site });
  return h(
    "div",
    { className: "pair" },
    card(
      "Hold back",
      h(
        "div",
        { className: "row" },
        button("Pause", () => act({ action: "pause", site })),
        button("Resume", () => act({ action: "resume", site })),
        button("Block…", () => block({ site }, owner.checked), "danger"),
        button("Unblock", () => unblock({ site })),
      ),
      form(
        () => act({ action: "slow", site, delay: delay.value, owner: owner.checked }),
        field("Least pause between requests", delay),
        h("button", {}, "Slow down"),
        ownerLabel,
      ),
      slowed,
      h(
        "p",
        {},
        "For its webmaster: ",
        h("a", { href: `requests?${query}` }, "every request made"),
        ", also ",
        h("a", { href: `requests.csv?${query}` }, "as CSV"),
      ),
    ),
    card(
      "Take more",
      form(
        raise,
        field("Captures", captures),
        field("Bytes for its domain", bytes),
        h("button", {}, "Raise quota"),
      ),
      form(
        () => act({ action: "not-a-trap", site, pattern: pattern.value || null }),
        field("Not a trap: URLs that match", pattern),
        h("button", {}, "Overrule"),
      ),
    ),
  );
}

/** @param {string} url */
const pathOf = (url) =>
  Object.assign(linkTo("why", url), { textContent: url.replace(/^\w+:\/\/[^/]+/, ""), title: url });

/** @param {import("./api.js").Gap} gap */
function described(gap) {
  const sample =
    gap.sampled > 0 ? `${count(gap.real)} of a sample of ${count(gap.sampled)} were real` : "no sample";
  return h(
    "div",
    { className: "gap" },
    h(
      "p",
      {},
      h("strong", {}, gap.kind),
      `: ${count(gap.urls)} left out; ${sample}; missed ${estimate(gap.missed)}`,
    ),
    quiet(...(gap.example ? [pathOf(gap.example), ": "] : []), gap.evidence),
    h("code", {}, gap.remedy),
  );
}

/** @param {string} name @returns {import("./dom.js").View} */
export function site(name) {
  const [state, figures, recent, next] = [h("p"), h("dl", { className: "totals" }), h("div"), h("div")];
  const [title, gaps, slowed] = [h("h1", {}, name), h("div"), h("div")];
  const lists = h(
    "div",
    { className: "pair" },
    card("Recent requests (UTC)", recent),
    card("Next URLs", next),
  );
  return {
    nodes: [title, state, figures, card("Gaps", gaps), controls(name, slowed), lists],
    refresh: sparingly(async () => {
      const start = performance.now();
      /** @type {{slowed: Slowed, account: import("./api.js").Site, gaps: import("./api.js").Gap[], next: string[], recent: {time: string, url: string, status: number}[]}} */
      const { account, ...urls } = await get("site", { site: name });
      title.textContent = account.shown;
      fill(slowed, ...slowDowns(name, urls.slowed));
      state.replaceChildren(badge(account.state), " ", remarkOn(account));
      figures.replaceChildren(
        ...totals([
          ["captures", count(account.captures)],
          ["received", size(account.bytes)],
          ["queued", count(account.queued)],
          ["failed", count(account.failed)],
          ["quota used", quotaOf(account)],
          ["pause", span(account.pause_ms / 1000)],
        ]),
      );
      fill(
        gaps,
        ...(urls.gaps.length > 0 ? urls.gaps.map(described) : [quiet("Nothing has been left out.")]),
      );
      const rows = urls.recent
        .slice(0, SHOWN)
        .map(({ time, url, status }) => [moment(time), pathOf(url), status > 0 ? `${status}` : "no answer"]);
      fill(recent, rows.length > 0 ? table(["Time", "Path", "Status"], rows, [2]) : quiet("None yet."));
      const items = urls.next.slice(0, SHOWN).map((url) => h("li", {}, pathOf(url)));
      fill(next, items.length > 0 ? h("ol", {}, ...items) : quiet("Nothing is queued."));
      return performance.now() - start;
    }),
  };
}
