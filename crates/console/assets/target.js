// One target: its settings, its harvests and trials, and who changed what.

import { change, get } from "./api.js";
import { attempt, button, card, confirmed, field, fill, form, h, linkTo, quiet } from "./dom.js";
import { size, span } from "./format.js";
import { dueOf, history, linkToCollection, listing, verdictOf, when } from "./register.js";

/** @typedef {import("./register.js").Run & {seed: string, outcome: import("./register.js").Outcome | null}} Visit */

const RUNS_SHOWN = 30;
/** Each with its label, what it means if empty, and the usual values or its kind of input. */
const FIELDS = [
  ["url", "URL", "", ""],
  ["title", "Title", "", ""],
  ["frequency", "Frequency", "once", "once hourly daily weekly monthly quarterly yearly auto"],
  ["time", "Time of day", "", "time"],
  ["start", "Start", "", "date"],
  ["end", "End", "", "date"],
  ["depth", "Depth, in links", "the home's default", "0 1 2 unlimited"],
  ["scope", "Scope", "the home's default", "page prefix site domain"],
  ["quota", "Most captures", "the home's default", ""],
  ["collection", "Collection", "named by its frequency", ""],
  ["curator", "Curator", "", ""],
];

/** @param {string} id */
function editor(id) {
  /** @type {Record<string, HTMLInputElement | HTMLTextAreaElement>} */
  const inputs = { notes: h("textarea", { rows: 2 }) };
  /** @type {Record<string, unknown>} */
  let stored = {};
  const active = h("input", { type: "checkbox", checked: true });
  const labels = FIELDS.map(([name, label, placeholder, kind]) => {
    const choices = kind.includes(" ") ? kind.split(" ") : [];
    const input = h("input", {
      placeholder,
      required: name === "url",
      type: choices.length > 0 ? "text" : kind || "text",
    });
    if (choices.length > 0) input.setAttribute("list", `${name}-choices`);
    inputs[name] = input;
    const element = field(label, input);
    element.append(h("datalist", { id: `${name}-choices` }, ...choices.map((choice) => new Option(choice))));
    return element;
  });
  const edits = () => {
    const all = [
      ...Object.entries(inputs).map(([name, input]) => [name, input.value]),
      ["active", active.checked],
    ];
    return Object.fromEntries(all.filter(([name, value]) => value !== stored[`${name}`]));
  };
  async function save() {
    const answer = await change(id ? "PATCH" : "POST", id ? `targets/${id}` : "targets", edits());
    stored = {};
    if (!id) location.replace(`#target/${answer.id}`);
  }
  const element = form(
    save,
    h("div", { className: "fields" }, ...labels),
    field("Notes", inputs.notes),
    h(
      "label",
      { className: "tick" },
      active,
      id ? "Active" : "Active. Untick it to try the target before it is harvested",
    ),
    h("button", { className: "primary curating" }, id ? "Save" : "Add"),
  );
  element.className = "stacked";
  return {
    element,
    /** What is being typed stays. @param {Record<string, unknown>} target */
    show(target) {
      if ("url" in stored && Object.keys(edits()).length > 0) return;
      stored = target;
      for (const [name, input] of Object.entries(inputs)) {
        if (input.value !== target[name]) input.value = `${target[name]}`;
      }
      active.checked = Boolean(target.active);
    },
  };
}

/** @param {string} id @param {Visit} visit @param {import("./register.js").Standing} home */
async function detailsOf(id, visit, home) {
  /** @type {{gaps: Record<string, string>[], urls: {status: number, url: string}[]}} */
  const { gaps, urls } = await get(`targets/${id}/runs/${visit.id}`);
  const rows = gaps.map((gap) => [
    gap.kind,
    gap.urls,
    h("div", {}, visit.collection ? linkTo("why", gap.example) : gap.example, quiet(gap.evidence)),
  ]);
  const fetched = urls.map(({ status, url }) => [status > 0 ? `${status}` : "left out", url]);
  return h(
    "section",
    {},
    h(
      "h2",
      {},
      visit.collection ? "Gaps in the harvest of " : "Gaps in the trial of ",
      when(visit.begun, home),
    ),
    listing(["Kind", "URLs", "Example"], rows, "Nothing was left out."),
    ...(visit.collection
      ? []
      : [h("h2", {}, "What it met"), listing(["Status", "URL"], fetched, "Nothing.")]),
  );
}

/** @param {string} id Empty for a new one. @returns {import("./register.js").View} */
export function target(id) {
  const settings = editor(id);
  if (!id) return { nodes: [h("h1", {}, "Add a target"), h("section", {}, settings.element)] };
  const [title, state, others] = [h("h1"), h("p"), h("div")];
  const [visits, details, changes] = [h("div"), h("div"), h("div")];
  let [before, newestShown] = ["", 0];

  async function remove() {
    if (!(await confirmed("Remove this target?", "Remove", h("p", {}, "Its captures stay in the archive."))))
      return;
    await change("DELETE", `targets/${id}`);
    location.assign("#targets");
  }

  /** @param {Visit} visit @param {import("./register.js").Standing} home */
  function cellsOf(visit, home) {
    const { begun, collection, outcome, harvest, seed, problem } = visit;
    const isReplayed = collection && outcome?.verdict === "harvested";
    const href = `${home.replay}web/${harvest}/${seed.split(" ")[0]}`;
    const show = async () => details.replaceChildren(await detailsOf(id, visit, home));
    return [
      when(begun, home),
      collection ? (outcome ? linkToCollection(collection) : collection) : "trial",
      verdictOf(outcome) ||
        h("span", { className: `badge ${problem ? "bad" : "wary"}` }, problem ? "failed" : "under way"),
      outcome?.detail || problem,
      outcome ? size(outcome.bytes) : "",
      h(
        "span",
        {},
        ...(isReplayed ? [h("a", { href, target: "_blank", rel: "noreferrer" }, "Replay"), " "] : []),
        ...(outcome ? [button("Gaps", show)] : []),
      ),
    ];
  }

  /** @param {import("./register.js").Standing} home */
  async function refresh(home) {
    /** @type {{target: import("./register.js").Target, runs: Visit[], changes: import("./register.js").Change[]}} */
    const found = await get(`targets/${id}`, before ? { before } : {});
    const { target, runs } = found;
    title.textContent = target.title || target.shown;
    const pace =
      target.frequency === "auto" && target.period ? `; by its changes, every ${span(target.period)}` : "";
    state.replaceChildren(`${target.shown} goes into ${target.folder}${pace}. Due: `, dueOf(target, home));
    settings.show(target);
    others.replaceChildren(
      ...Object.entries(target.other).map(([name, value]) => quiet(`${name}: ${value}`)),
    );
    const turn = (/** @type {string} */ to) => () => {
      before = to;
      return refresh(home);
    };
    fill(
      visits,
      listing(
        ["Begun", "Collection", "Result", "Detail", "Received", ""],
        runs.map((visit) => cellsOf(visit, home)),
        "None yet.",
        [4, 5],
      ),
      ...(before ? [button("Newest", turn(""))] : []),
      ...(runs.length === RUNS_SHOWN ? [button("Older", turn(`${runs[RUNS_SHOWN - 1].id}`))] : []),
    );
    fill(changes, history(found.changes, home));
    const newest = runs.find((visit) => visit.outcome);
    if (newest && newest.id > newestShown) {
      newestShown = newest.id;
      await attempt(async () => details.replaceChildren(await detailsOf(id, newest, home)));
    }
  }

  const controls = h(
    "div",
    { className: "row curating" },
    button("Try a few pages", () => change("POST", `targets/${id}/try`)),
    button("Harvest now", () => change("POST", `targets/${id}/harvest`)),
    button("Remove…", remove, "danger"),
  );
  return {
    nodes: [
      title,
      state,
      controls,
      card("Harvests", visits),
      details,
      card("Settings", settings.element, others),
      card("History", changes),
    ],
    refresh,
  };
}
