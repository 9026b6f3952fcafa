// The register: searching it, and its sheets.

import { call, get } from "./api.js";
import { attempt, button, field, fill, form, h, quiet } from "./dom.js";
import { count } from "./format.js";
import { dueOf, linkToTarget, listing, verdictOf } from "./register.js";

const PAGE = 25;
/** It outlasts the view, so that coming back from a target finds the table as it was. */
const wish = { q: "", collection: "", offset: 0 };

/** @param {() => unknown} reload */
function sheets(reload) {
  const [file, report] = [h("input", { type: "file", required: true }), h("div", { role: "status" })];
  async function send() {
    /** @type {{text: string, bad_rows: string[]}} */
    const { text, bad_rows } = await call("register.csv", { method: "POST", body: file.files?.[0] });
    report.replaceChildren(
      h("p", {}, text),
      h("ul", { className: "problem" }, ...bad_rows.slice(0, 1000).map((row) => h("li", {}, row))),
    );
    await reload();
  }
  const importing = form(send, field("A CSV file or a workbook", file), h("button", {}, "Import"));
  importing.className = "curating";
  return h(
    "section",
    {},
    h("h2", {}, "Sheets"),
    importing,
    report,
    h("p", {}, h("a", { href: "api/register.csv" }, "Export the register")),
  );
}

/** @returns {import("./register.js").View} */
export function targets() {
  const search = h("input", { type: "search", value: wish.q, oninput: () => turn({ q: search.value }) });
  const filter = h("select", { onchange: () => turn({ collection: filter.value }) });
  const [list, place] = [h("div"), h("span", { className: "quiet" })];
  const [previous, next] = [-PAGE, PAGE].map((step) =>
    button(step < 0 ? "Previous" : "Next", () => turn({ offset: wish.offset + step })),
  );
  /** @type {import("./register.js").Standing | undefined} */
  let home;
  let asked = 0;

  /** @param {Partial<typeof wish>} changes */
  function turn(changes) {
    Object.assign(wish, { offset: 0 }, changes);
    attempt(load);
  }

  async function load() {
    const [number, standing] = [++asked, home];
    /** @type {{total: number, targets: import("./register.js").Target[], collections: string[]}} */
    const found = await get("targets", { ...wish, offset: `${wish.offset}`, limit: `${PAGE}` });
    if (number !== asked || !standing) return;
    if (filter.length !== found.collections.length + 1) {
      filter.replaceChildren(new Option("all", ""), ...found.collections.map((name) => new Option(name)));
      filter.value = wish.collection;
    }
    const rows = found.targets.map((one) => [
      h("div", {}, linkToTarget(one), ...(one.title ? [quiet(one.shown)] : [])),
      one.frequency,
      one.folder,
      one.curator,
      verdictOf(one.last),
      dueOf(one, standing),
    ]);
    fill(
      list,
      listing(
        ["Target", "Frequency", "Collection", "Curator", "Last harvest", "Due"],
        rows,
        "No target matches.",
      ),
    );
    place.textContent =
      rows.length > 0
        ? `${count(wish.offset + 1)} to ${count(wish.offset + rows.length)} of ${count(found.total)}`
        : "";
    [previous.disabled, next.disabled] = [wish.offset === 0, wish.offset + PAGE >= found.total];
  }

  const add = button("Add a target", () => location.assign("#target"), "primary curating");
  const controls = form(
    load,
    field("Search addresses, titles and notes", search),
    field("Collection", filter),
    add,
  );
  return {
    nodes: [
      h("h1", {}, "Targets"),
      h("section", {}, controls, list, h("div", { className: "row" }, previous, next, place)),
      sheets(load),
    ],
    refresh(standing) {
      home = standing;
      return load();
    },
  };
}
