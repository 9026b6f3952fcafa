// A home's console.

import { post } from "./api.js";
import { board } from "./board.js";
import { attempt, byId } from "./dom.js";
import { owners } from "./owners.js";
import { showCount, showState, start } from "./router.js";
import { suggestions } from "./suggestions.js";
import { target } from "./target.js";
import { targets } from "./targets.js";
import { users } from "./users.js";
import { why } from "./why.js";

/** @param {import("./register.js").Standing | undefined} status */
function showHeader(status) {
  if (!status) return;
  showState(status.problem ?? `${status.user.name}, ${status.user.role}`, status.problem ? "bad" : "");
  showCount("alerts", status.figures.alerts);
  showCount("open", status.open_suggestions);
  byId("replay").setAttribute("href", status.replay);
  document.body.dataset.role = status.user.role;
}

byId("leave").addEventListener("click", () =>
  attempt(() => post("sign-out", {}).then(() => location.reload())),
);
start(
  {
    overview: board,
    targets,
    target,
    owners,
    users,
    why,
    suggestions: () => suggestions("An accepted site becomes a target, which is harvested once."),
  },
  showHeader,
  "no answer: the service is stopped",
);
