// Shows the view that the address names, and keeps it and the header fresh.

import { act, get, Refusal } from "./api.js";
import { candidates } from "./candidates.js";
import { attempt, byId, notify } from "./dom.js";
import { overview } from "./overview.js";
import { site } from "./site.js";
import { sites } from "./sites.js";
import { steer } from "./steer.js";
import { suggestions } from "./suggestions.js";
import { why } from "./why.js";

const EVERY = 2000;
/** @type {Record<string, (subject: string) => import("./dom.js").View>} */
const VIEWS = { overview, sites, site, why, steer, suggestions, candidates };
const pause = /** @type {HTMLButtonElement} */ (byId("pause"));

/** @type {import("./dom.js").View} */
let view;
let isHeld = false;
let timer = 0;

/** @param {string} words @param {string} tone */
function showState(words, tone) {
  if (byId("state").textContent !== words) byId("state").textContent = words;
  byId("state").className = `badge ${tone}`;
  document.title = `messor: ${words}`;
}

async function refresh() {
  clearTimeout(timer);
  /** @type {import("./api.js").Status | undefined} */
  const status = await get("status").catch((error) => {
    showState(error instanceof Refusal ? error.message : "no answer: the harvest is over, or stopped", "bad");
  });
  pause.disabled = !status || status.state === "finished";
  if (status) {
    isHeld = status.paused_because === "by the operator";
    showState(
      status.paused_because ? `paused: ${status.paused_because}` : status.state,
      status.state === "running" ? "good" : "wary",
    );
    pause.textContent = isHeld ? "Resume all" : "Pause all";
    byId("open").textContent = status.open_suggestions ? `${status.open_suggestions}` : "";
    await attempt(() => view.refresh?.(status));
  }
  clearTimeout(timer);
  if (!document.hidden) timer = setTimeout(refresh, EVERY);
}

function route() {
  const [page, subject = ""] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(VIEWS, page) ? page : "overview";
  view = VIEWS[name](decodeURIComponent(subject));
  byId("view").replaceChildren(...view.nodes);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("href") === `#${name === "site" ? "sites" : name}` ? "page" : null;
  }
  refresh();
}

pause.addEventListener("click", () => attempt(() => act({ action: isHeld ? "resume" : "pause" })));
addEventListener("hashchange", () => {
  notify("", "good");
  route();
  byId("view").focus();
});
addEventListener("steered", refresh);
document.addEventListener("visibilitychange", refresh);
route();
