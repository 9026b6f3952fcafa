// The table of all sites. The server searches and sorts, and sends one page of it.

import { get, sparingly } from "./api.js";
import { attempt, button, field, fill, form, h, labelled, linkTo, row } from "./dom.js";
import { badge, count, quotaOf, remarkOn, STATES, size, span } from "./format.js";

const PAGE = 25;
const COLUMNS = Object.entries({
  site: "Site",
  state: "State",
  captures: "Captures",
  bytes: "Received",
  queued: "Queued",
  failed: "Failed",
  quota_used: "Quota used",
  pause_ms: "Pause",
});
const LABELS = [...COLUMNS.map(([, label]) => label), "Stop reason"];
const NUMBERS = [2, 3, 4, 5, 6, 7];

/** It outlasts the view, so that coming back from a site finds the table as it was. */
const wish = { q: "", show: "", sort: "captures", ascending: false, offset: 0 };

/** @param {import("./api.js").Site} site */
const cellsOf = (site) => [
  linkTo("site", site.site, site.shown),
  badge(site.state),
  count(site.captures),
  size(site.bytes),
  count(site.queued),
  count(site.failed),
  quotaOf(site),
  span(site.pause_ms / 1000),
  h("span", { className: "quiet" }, remarkOn(site)),
];

/** @param {string} show @returns {import("./dom.js").View} */
export function sites(show) {
  if (show) Object.assign(wish, { show, q: "", offset: 0 });
  const search = h("input", { type: "search", value: wish.q, oninput: () => change({ q: search.value }) });
  const filter = h(
    "select",
    { onchange: () => change({ show: filter.value }) },
    new Option("all sites", ""),
    new Option("those that need attention", "attention"),
    ...Object.entries(STATES).map(([state, [words]]) => new Option(words, state)),
  );
  filter.value = wish.show;
  const sortBy = (/** @type {string} */ sort) =>
    change({ sort, ascending: sort === wish.sort ? !wish.ascending : sort === "site" });
  const headings = COLUMNS.map(([name, label]) => button(label, () => sortBy(name), "heading"));
  const [head, body] = [row([...headings, "Stop reason"], NUMBERS, "th"), h("tbody")];
  const place = h("span", { className: "quiet" }, "Reading the sites…");
  const previous = button("Previous", () => change({ offset: Math.max(0, wish.offset - PAGE) }));
  const next = button("Next", () => change({ offset: wish.offset + PAGE }));
  let asked = 0;

  /** @param {Partial<typeof wish>} changes */
  function change(changes) {
    Object.assign(wish, { offset: 0 }, changes);
    attempt(load);
  }

  async function load() {
    const { q, show, sort, ascending, offset } = wish;
    const only = show && {
      [show === "attention" ? "attention" : "state"]: show === "attention" ? "true" : show,
    };
    const number = ++asked;
    /** @type {import("./api.js").Found} */
    const found = await get("sites", {
      q,
      sort,
      ascending: `${ascending}`,
      offset: `${offset}`,
      limit: `${PAGE}`,
      ...only,
    });
    if (number === asked) {
      fill(body, ...found.sites.map((site) => labelled(row(cellsOf(site), NUMBERS), LABELS)));
      COLUMNS.forEach(([name], at) => {
        head.cells[at].ariaSort = name === sort ? (ascending ? "ascending" : "descending") : null;
      });
      const range = `${count(offset + 1)} to ${count(offset + found.sites.length)} of ${count(found.total)}`;
      place.textContent = found.sites.length > 0 ? range : "No site matches.";
      [previous.disabled, next.disabled] = [offset === 0, offset + PAGE >= found.total];
    }
    return found.took_ms;
  }

  const controls = form(load, field("Search by name", search), field("Show", filter));
  const pager = h("div", { className: "row" }, previous, next, place);
  return {
    nodes: [
      h("h1", {}, "Sites"),
      h("section", {}, controls, h("table", {}, h("thead", {}, head), body), pager),
    ],
    refresh: sparingly(load),
  };
}
