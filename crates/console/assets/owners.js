// What sites' owners have asked for. It binds every harvest of the home.

import { act, get } from "./api.js";
import { button, card, field, fill, form, h } from "./dom.js";
import { listing, when } from "./register.js";
import { block, unblock } from "./steer.js";

/**
 * @typedef {{time: string, text: string, action: string, site?: string | null, pattern?: string | null,
 *   owner?: boolean, delay?: string, asked_by?: string, reason?: string, by?: string}} Taken
 */

const SHOWN = 200;

/** The last word on each site or pattern, unless that lifted it. @param {Taken[]} record */
function inForce(record) {
  /** @type {Map<string, Taken>} */
  const last = new Map();
  for (const taken of record) {
    const kind = { unblock: "block", slow: `slow ${taken.owner}` }[taken.action] ?? taken.action;
    last.set(JSON.stringify([kind, taken.site, taken.pattern]), taken);
  }
  const holds = (/** @type {Taken} */ { action, delay }) =>
    action === "slow" ? /[1-9]/.test(delay ?? "") : action === "block";
  return [...last.values()].filter(holds);
}

/** @param {Taken} taken */
function lift({ action, site, pattern, owner }) {
  if (action === "block") return unblock(site ? { site } : { pattern: pattern ?? "" });
  return act({ action, site, delay: "0", owner });
}

function recording() {
  const [site, who] = [
    h("input", { required: true, placeholder: "example.org, or *.example.org" }),
    h("input", { required: true }),
  ];
  const [why, delay] = [h("input"), h("input", { placeholder: "30s; empty to block it" })];
  async function record() {
    const source = { who: who.value, why: why.value };
    if (delay.value.trim())
      await act({ action: "slow", site: site.value, delay: delay.value, owner: true, ...source });
    else await block({ site: site.value }, true, source);
  }
  const element = form(
    record,
    field("Site", site),
    field("Least pause", delay),
    field("Who asked", who),
    field("Why", why),
    h("button", { className: "primary" }, "Record it"),
  );
  return Object.assign(card("Record a request", element), { className: "curating" });
}

function answering() {
  const site = h("input", { required: true, placeholder: "example.org" });
  const show = () => location.assign(`requests?${new URLSearchParams({ site: site.value })}`);
  return card(
    "Answer a webmaster",
    form(show, field("Their site", site), h("button", {}, "Show every request")),
  );
}

/** @returns {import("./register.js").View} */
export function owners() {
  const [holding, past] = [h("div"), h("div")];
  const headings = ["Time", "Request", "Who asked", "Why", "Recorded by"];
  return {
    nodes: [
      h("h1", {}, "Owners' requests"),
      recording(),
      card("In force", holding),
      answering(),
      card("Record", past),
    ],
    async refresh(home) {
      /** @type {Taken[]} */
      const record = await get("actions");
      const cellsOf = (/** @type {Taken} */ one) => [
        when(one.time, home),
        one.text,
        one.asked_by ?? "",
        one.reason ?? "",
        one.by ?? "",
      ];
      const rows = inForce(record).map((one) => [
        ...cellsOf(one),
        button("Lift", () => lift(one), "curating"),
      ]);
      fill(holding, listing([...headings, ""], rows.reverse(), "None.", [5]));
      fill(past, listing(headings, record.slice(-SHOWN).reverse().map(cellsOf), "Nothing was recorded yet."));
    },
  };
}
