// Shows the view that the address names, and keeps it and the header fresh.

import { get, Refusal } from "./api.js";
import { attempt, byId, notify } from "./dom.js";

const EVERY = 2000;

/** @param {string} words @param {string} tone */
export function showState(words, tone) {
  if (byId("state").textContent !== words) byId("state").textContent = words;
  byId("state").className = `badge ${tone}`;
  document.title = `messor: ${words}`;
}

/** @param {string} id @param {number} number */
export function showCount(id, number) {
  byId(id).textContent = number ? number.toLocaleString("en") : "";
}

/**
 * @template Status
 * @param {Record<string, (subject: string) => import("./dom.js").View<Status>>} views
 * @param {(status: Status | undefined) => void} showHeader
 * @param {string} silence What it means if the server does not answer.
 */
export function start(views, showHeader, silence) {
  /** @type {import("./dom.js").View<Status>} */
  let view;
  let timer = 0;

  async function refresh() {
    clearTimeout(timer);
    /** @type {Status | undefined} */
    const status = await get("status").catch((error) => {
      showState(error instanceof Refusal ? error.message : silence, "bad");
    });
    showHeader(status);
    if (status) await attempt(() => view.refresh?.(status));
    clearTimeout(timer);
    if (!document.hidden) timer = setTimeout(refresh, EVERY);
  }

  function route() {
    const [page, subject = ""] = location.hash.slice(1).split("/");
    const name = Object.hasOwn(views, page) ? page : "overview";
    view = views[name](decodeURIComponent(subject));
    byId("view").replaceChildren(...view.nodes);
    for (const link of document.querySelectorAll("nav a")) {
      link.ariaCurrent = [`#${name}`, `#${name}s`].includes(link.getAttribute("href") ?? "") ? "page" : null;
    }
    refresh();
  }

  addEventListener("hashchange", () => {
    notify("", "good");
    route();
    byId("view").focus();
  });
  addEventListener("steered", refresh);
  document.addEventListener("visibilitychange", refresh);
  route();
}
