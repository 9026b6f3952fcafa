// Changes to the whole harvest, and the record of all changes.

import { act, get } from "./api.js";
import { button, card, confirmed, field, fill, form, h, quiet, table } from "./dom.js";
import { count, moment } from "./format.js";

const ACTIONS_SHOWN = 200;

/** @returns {[HTMLInputElement, HTMLElement]} */
export function ownerTick() {
  const box = h("input", { type: "checkbox" });
  return [box, h("label", { className: "tick" }, box, "The owner asked for it: bind later harvests too")];
}

/**
 * Shows what a block would drop, and asks.
 * @param {Record<string, string>} target @param {boolean} owner @param {{who?: string, why?: string}} [source]
 */
export async function block(target, owner, source = {}) {
  /** @type {{urls: number, sites: number, examples: string[], complete: boolean}} */
  const { urls, sites, examples, complete } = await get("preview", target);
  const where = sites > 1 ? ` on ${count(sites)} sites` : "";
  const effect = `This drops ${complete ? "" : "at least "}${count(urls)} queued URL${urls === 1 ? "" : "s"}${where}, and any found later.`;
  const list = h("ul", {}, ...examples.map((url) => h("li", {}, url)));
  const term = quiet(owner ? "It binds later harvests too." : "It holds for this harvest only.");
  if (await confirmed(`Block ${target.site ?? target.pattern}?`, "Block", h("p", {}, effect), list, term)) {
    await act({ action: "block", ...target, owner, ...source });
  }
}

/** Asks first if the block is an owner's. @param {Record<string, string>} target */
export async function unblock(target) {
  /** @type {{day: string | null}} */
  const { day } = await get("owners-block", target);
  const warning = h(
    "p",
    {},
    `Its owner asked for this block on ${day}. Lift it only if they have withdrawn that: this and all later harvests will fetch it again.`,
  );
  if (
    !day ||
    (await confirmed(`Unblock ${target.site ?? target.pattern}?`, "Lift the owner's block", warning))
  ) {
    await act({ action: "unblock", ...target, owner: Boolean(day) });
  }
}

function adding() {
  const seeds = h("textarea", { rows: 4, required: true, placeholder: "example.org" });
  const add = async () => {
    await act({ action: "add", seeds: seeds.value.split("\n").filter((line) => line.trim()) });
    seeds.value = "";
  };
  const element = form(
    add,
    field("One on each line", seeds),
    h("button", { className: "primary" }, "Add seeds"),
  );
  return card("Add seeds", Object.assign(element, { className: "stacked" }));
}

function blocking() {
  const kind = h(
    "select",
    {},
    new Option("a site, or *.name", "site"),
    new Option("a regular expression", "pattern"),
  );
  const [text, [owner, ownerLabel]] = [h("input", { required: true, name: "target" }), ownerTick()];
  const target = () => ({ [kind.value]: text.value });
  return card(
    "Block",
    form(
      () => block(target(), owner.checked),
      field("By", kind),
      field("Which", text),
      ownerLabel,
      h("button", { className: "danger" }, "Preview the block…"),
      button("Unblock", () => unblock(target())),
    ),
  );
}

async function finish() {
  const effect = h(
    "p",
    {},
    "Its reports are written and the console closes. crawl --continue takes up its queues.",
  );
  if (await confirmed("Finish the harvest now?", "Finish", effect)) await act({ action: "finish" });
}

/** @returns {import("./dom.js").View} */
export function steer() {
  const record = h("div");
  const ending = card("Finish", h("div", { className: "row" }, button("Finish now…", finish, "danger")));
  return {
    nodes: [
      h("h1", {}, "Steer"),
      h("div", { className: "pair" }, adding(), blocking()),
      card("Record", record),
      ending,
    ],
    async refresh() {
      /** @type {{time: string, text: string, by?: string}[]} */
      const actions = await get("actions");
      const rows = actions
        .slice(-ACTIONS_SHOWN)
        .map(({ time, text, by }) => [moment(time), by ? `${text} (${by})` : text]);
      fill(
        record,
        rows.length > 0 ? table(["Time (UTC)", "Change"], rows.reverse()) : quiet("Nothing was changed yet."),
      );
    },
  };
}
