// The totals, their charts, and the sites that need attention.

import { get, sparingly } from "./api.js";
import { card, fill, h, linkTo, quiet, table, totals } from "./dom.js";
import { badge, count, estimate, remarkOn, size, span } from "./format.js";

/** @typedef {import("./api.js").Sample} Sample */

const POINTS = 100;

/** @param {string} tag @param {Record<string, string>} attributes */
function svg(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

/** @param {string} title @param {number[][]} points Each a time and a value. @param {(value: number) => string} show */
function chart(title, points, show) {
  const [start, end] = [points[0]?.[0] ?? 0, points.at(-1)?.[0] ?? 0];
  const peak = Math.max(0, ...points.map(([, value]) => value));
  const line = points
    .map(
      ([time, value]) => `${((time - start) / (end - start || 1)) * 100},${99 - (value / (peak || 1)) * 95}`,
    )
    .join(" ");
  const label = `${title}, at most ${show(peak)}`;
  const plot = svg("svg", {
    class: "chart",
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": label,
  });
  plot.append(svg("polygon", { points: `0,100 ${line} 100,100` }), svg("polyline", { points: line }));
  return h(
    "section",
    {},
    h("h2", {}, title, h("strong", {}, show(points.at(-1)?.[1] ?? 0))),
    plot,
    h(
      "p",
      { className: "axis" },
      h("span", {}, `last ${span(Math.round(end - start))}`),
      h("span", {}, `peak ${show(peak)}`),
    ),
  );
}

/** @param {Sample[]} all */
function charts(all) {
  const step = Math.max(Math.ceil(all.length / POINTS), all.length > 60 ? 10 : Math.ceil(all.length / 12), 1);
  const samples = all.filter((_, at) => at % step === 0);
  const level = (/** @type {keyof Sample} */ name) => all.map((sample) => [sample.seconds, sample[name]]);
  const rate = (/** @type {keyof Sample} */ name) =>
    samples.slice(1).map((sample, at) => {
      const before = samples[at];
      return [sample.seconds, Math.max(0, sample[name] - before[name]) / (sample.seconds - before.seconds)];
    });
  return [
    chart("Captures a second", rate("captures"), count),
    chart("Received a second", rate("bytes"), size),
    chart("Queue", level("queued"), count),
    chart("Failures", level("failed"), count),
  ];
}

/** @param {import("./api.js").Found} found */
function completeness({ missed, most_missed }) {
  if (most_missed === null) return [quiet("Nothing has been left out.")];
  return [
    h("p", {}, "Real pages and files missed: ", h("strong", {}, estimate(missed)), ", at 95% confidence."),
    quiet(
      "Most are on ",
      linkTo("site", most_missed),
      ". Each site's page has its gaps, and what would fill them.",
    ),
  ];
}

/** @returns {import("./dom.js").View} */
export function overview() {
  const [subtitle, figures, plots] = [
    quiet(),
    h("dl", { className: "totals" }),
    h("div", { className: "charts" }),
  ];
  const attention = h("div", {}, quiet("Looking through the sites…"));
  const missing = h("div");
  const attend = sparingly(async () => {
    /** @type {import("./api.js").Found} */
    const found = await get("sites", { attention: "true", sort: "urgency", limit: "10" });
    fill(missing, ...completeness(found));
    const rows = found.sites.map((site) => [
      linkTo("site", site.site, site.shown),
      badge(site.state),
      remarkOn(site),
      count(site.captures),
    ]);
    const all = h(
      "p",
      {},
      h("a", { href: "#sites/attention" }, `All ${count(found.total)} sites that need attention`),
    );
    if (rows.length === 0)
      fill(attention, quiet("Nothing does: no traps, blocks, back-offs or spent quotas."));
    else
      fill(
        attention,
        table(["Site", "State", "Detail", "Captures"], rows, [3]),
        found.total > rows.length ? all : "",
      );
    return found.took_ms;
  });
  return {
    nodes: [
      h("h1", {}, "Overview"),
      subtitle,
      figures,
      plots,
      card("Needs attention", attention),
      card("Missing so far", missing),
    ],
    refresh(status) {
      subtitle.textContent = `Harvest ${status.harvest} has run for ${span(Math.round(status.seconds))}.`;
      figures.replaceChildren(
        ...totals([
          ["captures", count(status.captures)],
          ["received", size(status.bytes)],
          ["URLs queued", count(status.queued)],
          ["sites", count(status.sites)],
          ["left, for what is queued", status.seconds_left === null ? "–" : span(status.seconds_left)],
          ["free on disk", status.disk_free === null ? "–" : size(status.disk_free)],
        ]),
      );
      plots.replaceChildren(...charts(status.samples));
      return attend();
    },
  };
}
