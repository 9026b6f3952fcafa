// Sites outside the scope, for a curator to accept or reject in bulk.

import { get, post } from "./api.js";
import { attempt, button, fill, h, notify, quiet, table } from "./dom.js";

/**
 * @typedef {{home: string, sites: number, domains: number, linked_from: string[], language: string,
 *   title: string, is_national: boolean}} Candidate
 */

/** @param {number} count @param {string} noun */
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** @returns {import("./dom.js").View} */
export function candidates() {
  const list = h("section", {}, quiet("Reading the links…"));
  /** @type {[Candidate, HTMLInputElement][]} */
  let shown = [];
  const chosen = () => shown.filter(([, box]) => box.checked).map(([site]) => site.home);

  /** @param {string} decision */
  async function decide(decision) {
    const { sites } = await post("candidates", { homes: chosen(), decision });
    notify(`${counted(sites, "site")} ${decision}`, "good");
    await load();
  }
  const accept = button("Accept", () => decide("accepted"));
  const reject = button("Reject", () => decide("rejected"), "danger");

  function showChoice() {
    const count = chosen().length;
    accept.textContent = count > 0 ? `Accept ${count}` : "Accept";
    reject.textContent = count > 0 ? `Reject ${count}` : "Reject";
    accept.disabled = reject.disabled = count === 0;
  }

  /** @param {string} label @param {(site: Candidate) => boolean} test */
  const selector = (label, test) =>
    button(label, () => {
      for (const [site, box] of shown) box.checked = test(site);
      showChoice();
    });

  // Only when asked, since it reads all the links that leave the scope.
  async function load() {
    /** @type {{total: number, candidates: Candidate[]}} */
    const found = await get("candidates");
    shown = found.candidates.map((site) => [site, h("input", { type: "checkbox", onchange: showChoice })]);
    const rows = shown.map(([site, box]) => [
      h("label", { className: "choice" }, box, site.home),
      site.is_national ? h("strong", {}, site.language) : site.language,
      site.title,
      site.domains.toLocaleString("en"),
      site.linked_from.join(", ") + (site.domains > site.linked_from.length ? ", …" : ""),
    ]);
    const headings = ["Site", "Language", "Title", "Linking domains", "Such as"];
    const more =
      found.total > rows.length ? [quiet(`The best ${rows.length} of ${counted(found.total, "site")}.`)] : [];
    fill(list, rows.length > 0 ? table(headings, rows, [3]) : quiet("None is waiting."), ...more);
    showChoice();
  }

  showChoice();
  attempt(load);
  const rule = quiet(
    "Sites outside the scope that sites in it link to, with those in the harvest's languages first. ",
    "An accepted site joins this harvest and the next seeds. A rejected one is not listed again.",
  );
  const controls = h(
    "p",
    { className: "controls" },
    selector("Select our languages", (site) => site.is_national),
    selector("Select all", () => true),
    selector("Select none", () => false),
    accept,
    reject,
    button("Reload", load),
  );
  return { nodes: [h("h1", {}, "Candidates"), rule, controls, list] };
}
