// Figures and states in words.

import { h } from "./dom.js";

/** @param {number} number */
export const count = (number) => number.toLocaleString("en", { maximumFractionDigits: number < 100 ? 1 : 0 });

/** @param {number} bytes */
export function size(bytes) {
  const power = Math.min(5, Math.floor(Math.log10(Math.max(bytes, 1)) / 3));
  return `${count(bytes / 1000 ** power)} ${["B", "kB", "MB", "GB", "TB", "PB"][power]}`;
}

/** @param {number} seconds */
export function span(seconds) {
  if (seconds < 100) return `${count(seconds)} s`;
  if (seconds < 6000) return `${Math.round(seconds / 60)} min`;
  return seconds < 172_800 ? `${count(seconds / 3600)} h` : `${count(seconds / 86_400)} days`;
}

/** @param {import("./api.js").Missed} missed */
export const estimate = ({ likely, low, high }) => `about ${count(likely)} (${count(low)} to ${count(high)})`;

/** @param {string} time */
export const moment = (time) => h("span", { className: "whole" }, time.slice(0, 19).replace("T", " "));

/** Each state of a site, in words and with its tone. @type {Record<string, [string, string]>} */
export const STATES = {
  active: ["active", "good"],
  waiting: ["not begun", ""],
  "backing-off": ["backing off", "wary"],
  paused: ["paused", "wary"],
  complete: ["complete", ""],
  quota: ["at its quota", "wary"],
  "hop-limit": ["at the hop limit", ""],
  robots: ["robots.txt", ""],
  blocked: ["blocks us", "bad"],
  excluded: ["excluded", ""],
  unreachable: ["unreachable", "bad"],
  errors: ["gives errors", "bad"],
  moved: ["moved", ""],
};

/** @param {string} state */
export function badge(state) {
  const [words, tone] = STATES[state] ?? [state, ""];
  return h("span", { className: `badge ${tone}` }, words);
}

/** @param {import("./api.js").Site} site */
export const quotaOf = (site) =>
  site.quota ? `${count(site.quota_used)} of ${count(site.quota)}` : "no limit";

/** @param {import("./api.js").Site} site */
export const remarkOn = (site) =>
  [site.detail, site.trapped ? `${count(site.trapped)} URLs left in traps` : ""].filter(Boolean).join("; ");
