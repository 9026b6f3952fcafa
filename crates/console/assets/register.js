// The shapes of a home's answers, and the parts that several of its pages show.

import { h, quiet, table } from "./dom.js";
import { count } from "./format.js";

/**
 * @typedef {{user: {name: string, role: string}, problem: string | null, open_suggestions: number,
 *   figures: {targets: number, due: number, alerts: number}, time_zone: string, replay: string,
 *   disk_free: number | null}} Standing
 */
/** @typedef {import("./dom.js").View<Standing>} View */
/** @typedef {{verdict: string, detail: string, captures: number, bytes: number}} Outcome */
/**
 * @typedef {{id: number, url: string, shown: string, title: string, frequency: string, folder: string,
 *   curator: string, active: boolean, due: string | null, last_begun: string | null, period: number | null,
 *   last: Outcome | null, other: Record<string, string>}} Target
 */
/**
 * @typedef {{id: number, collection: string, targets: number, begun: string, harvest: string, problem: string,
 *   retry_at: string | null}} Run
 */
/** @typedef {{time: string, by: string, what: string, fields: string[][]}} Change */

/** In the home's time zone, in which its timetable is written. @param {string} time @param {Standing} home */
export const when = (time, home) =>
  h(
    "span",
    { className: "whole" },
    new Date(time).toLocaleString("sv", { timeZone: home.time_zone, dateStyle: "short", timeStyle: "short" }),
  );

/** @param {Target} target */
export const linkToTarget = (target) =>
  h("a", { href: `#target/${target.id}` }, target.title || target.shown);

/** @param {string} name */
export const linkToCollection = (name) => h("a", { href: `c/${encodeURIComponent(name)}/` }, name);

/** @param {Target} target @param {Standing} home */
export function dueOf({ due, active }, home) {
  if (due) return new Date(due) <= new Date() ? "now" : when(due, home);
  return active ? "no more" : "inactive";
}

/** @param {Outcome | null} outcome */
export function verdictOf(outcome) {
  if (!outcome) return "";
  const { verdict, captures } = outcome;
  const tone = { harvested: "good", excluded: "" }[verdict] ?? "bad";
  const words = verdict === "harvested" ? `${count(captures)} capture${captures === 1 ? "" : "s"}` : verdict;
  return h("span", { className: `badge ${tone}` }, words);
}

/** @param {string[]} headings @param {import("./dom.js").Child[][]} rows @param {string} none @param {number[]} [numbers] */
export const listing = (headings, rows, none, numbers) =>
  rows.length > 0 ? table(headings, rows, numbers) : quiet(none);

/** @param {Change[]} changes @param {Standing} home */
export function history(changes, home) {
  const describe = (/** @type {string[]} */ [name, was, is]) =>
    h("div", { className: "quiet" }, `${name}: ${was ? `${was} → ` : ""}${is || "none"}`);
  const rows = changes.map(({ time, by, what, fields }) => [
    when(time, home),
    by,
    h("div", {}, what, ...fields.map(describe)),
  ]);
  return listing(["Time", "By", "Change"], rows, "Nothing was changed yet.");
}
