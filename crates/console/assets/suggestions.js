// The public's suggestions, for a curator to accept or reject.

import { get, post } from "./api.js";
import { button, fill, h, notify, quiet, table } from "./dom.js";
import { moment } from "./format.js";

/** @param {string} effect What accepting does. @returns {import("./dom.js").View<unknown>} */
export function suggestions(effect) {
  const list = h("section");

  /** @param {string} label @param {string} url @param {string} decision */
  function choice(label, url, decision) {
    const decide = async () => {
      await post("suggestions", { url, decision });
      notify(`${url} is ${decision}`, "good");
      await refresh();
    };
    return Object.assign(button(label, decide), { ariaLabel: `${label} ${url}` });
  }

  async function refresh() {
    /** @type {{url: string, shown: string, note: string, time: string}[]} */
    const open = await get("suggestions");
    const rows = open.map(({ url, shown, note, time }) => [
      moment(time),
      shown === url ? url : `${shown} (${url})`,
      h("div", {}, ...note.split("\n").map((line) => h("p", {}, line))),
      h(
        "span",
        { className: "curating" },
        choice("Accept", url, "accepted"),
        " ",
        choice("Reject", url, "rejected"),
      ),
    ]);
    fill(
      list,
      rows.length > 0
        ? table(["Time (UTC)", "Site", "Note", "Decision"], rows, [3])
        : quiet("None is waiting."),
    );
  }

  const rule = quiet(`${effect} Nothing is fetched before that.`);
  return { nodes: [h("h1", {}, "Suggestions"), rule, list], refresh };
}
