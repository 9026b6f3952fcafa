// What runs, what is due, and what needs attention.

import { change, get } from "./api.js";
import { button, card, fill, h, quiet, totals } from "./dom.js";
import { count, size, span } from "./format.js";
import { dueOf, linkToCollection, linkToTarget, listing, when } from "./register.js";

/** @typedef {{id: number, time: string, kind: string, target: number | null, collection: string, shown: string, detail: string}} Alert */
/** @typedef {{name: string, harvest: string, harvests: number, is_running: boolean, status: import("./api.js").Status | null}} Shelved */

/** @param {string} name A harvest's, which is its start in UTC. */
const startOf = (name) => name.replace(/^(....)(..)(..)(..)(..)(..).*/, "$1-$2-$3T$4:$5:$6Z");

/** @param {Alert} alert @param {import("./register.js").Standing} home */
const cellsOf = ({ id, time, kind, target, collection, shown, detail }, home) => [
  when(time, home),
  h("span", { className: "badge bad" }, kind.replace("-", " ")),
  target ? h("a", { href: `#target/${target}` }, shown) : collection,
  detail,
  h(
    "span",
    { className: "curating" },
    ...(kind === "harvest-failed" ? [button("Retry", () => change("POST", "retry")), " "] : []),
    button("Dismiss", () => change("POST", `alerts/${id}/dismiss`)),
  ),
];

/** @param {string} before An alert's id, for a page of older ones. @returns {import("./register.js").View} */
export function board(before) {
  const [attention, running, next, shelf] = [h("div"), h("div"), h("div"), h("div")];
  const [figures, zone] = [h("dl", { className: "totals" }), quiet()];
  return {
    nodes: [
      h("h1", {}, "Overview"),
      figures,
      card("Needs attention", attention),
      card("Running", running),
      h("div", { className: "pair" }, card("Due next", next), card("Collections", shelf)),
      zone,
    ],
    async refresh(home) {
      /** @type {[{collections: Shelved[], runs: import("./register.js").Run[], due: import("./register.js").Target[]}, Alert[]]} */
      const [{ collections, runs, due }, alerts] = await Promise.all([
        get("overview"),
        get("alerts", before ? { before } : {}),
      ]);
      const active = collections.filter((one) => one.is_running);
      const waiting = runs.filter((run) => !active.some((one) => one.name === run.collection));
      figures.replaceChildren(
        ...totals([
          ["targets", count(home.figures.targets)],
          ["harvests running", count(active.length)],
          ["targets due now", count(home.figures.due)],
          ["alerts", count(home.figures.alerts)],
          ["disk free", home.disk_free === null ? "unknown" : size(home.disk_free)],
        ]),
      );
      const older = alerts.length > 0 && alerts.length < home.figures.alerts;
      fill(
        attention,
        listing(
          ["Time", "Alert", "About", "Detail", ""],
          alerts.map((alert) => cellsOf(alert, home)),
          before ? "There are no older ones." : "Nothing does.",
          [4],
        ),
        ...(older
          ? [h("p", {}, h("a", { href: `#overview/${alerts[alerts.length - 1].id}` }, "Older alerts"))]
          : []),
      );
      const rows = [
        ...active.map(({ name, status }) => [
          linkToCollection(name),
          status?.paused_because ? `paused: ${status.paused_because}` : "running",
          ...(status
            ? [span(status.seconds), count(status.captures), count(status.queued), size(status.bytes)]
            : []),
        ]),
        ...waiting.map(({ collection, retry_at }) => [
          collection || "a trial",
          retry_at ? h("span", {}, "failed; next try ", when(retry_at, home)) : "begun",
        ]),
      ];
      fill(
        running,
        listing(
          ["Collection", "State", "For", "Captures", "Queued", "Received"],
          rows,
          "No harvest is running.",
          [2, 3, 4, 5],
        ),
      );
      fill(
        next,
        listing(
          ["Target", "Collection", "Due"],
          due.map((one) => [linkToTarget(one), one.folder, dueOf(one, home)]),
          "Nothing is planned. Add targets, or import a sheet.",
        ),
      );
      const shelved = collections.map((one) => [
        linkToCollection(one.name),
        when(startOf(one.harvest), home),
        count(one.harvests),
      ]);
      fill(
        shelf,
        listing(["Name", "Last harvest", "Harvests"], shelved, "None has been harvested yet.", [2]),
      );
      zone.textContent = `Times are in ${home.time_zone}.`;
    },
  };
}
