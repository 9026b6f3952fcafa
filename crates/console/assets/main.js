// One harvest's console.

import { act } from "./api.js";
import { candidates } from "./candidates.js";
import { attempt, byId, h } from "./dom.js";
import { overview } from "./overview.js";
import { showCount, showState, start } from "./router.js";
import { site } from "./site.js";
import { sites } from "./sites.js";
import { steer } from "./steer.js";
import { suggestions } from "./suggestions.js";
import { why } from "./why.js";

const pause = /** @type {HTMLButtonElement} */ (byId("pause"));
let isHeld = false;

/** @param {import("./api.js").Status | undefined} status */
function showHeader(status) {
  pause.disabled = !status || status.state === "finished";
  if (!status) return;
  isHeld = status.paused_because === "by the operator";
  showState(
    status.paused_because ? `paused: ${status.paused_because}` : status.state,
    status.state === "running" ? "good" : "wary",
  );
  pause.textContent = isHeld ? "Resume all" : "Pause all";
  showCount("open", status.open_suggestions);
}

const collection = location.pathname.match(/\/c\/([^/]+)\/$/)?.[1];
if (collection) {
  document.querySelector(".brand")?.lastChild?.replaceWith(decodeURIComponent(collection));
  document.querySelector("nav")?.prepend(h("a", { href: "../../" }, "← Home"));
}
pause.addEventListener("click", (click) => {
  if (click.detail < 2) attempt(() => act({ action: isHeld ? "resume" : "pause" }));
});
start(
  {
    overview,
    sites,
    site,
    why,
    steer,
    candidates,
    suggestions: () =>
      suggestions("An accepted site joins this harvest, or else the next, and the next seeds."),
  },
  showHeader,
  "no answer: the harvest is over, or stopped",
);
