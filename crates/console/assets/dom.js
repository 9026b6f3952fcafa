// Builds pages from nodes alone, so that text from the web can never become markup.

/** @typedef {Node | string} Child */
/** @typedef {{nodes: Child[], refresh?: (status: import("./api.js").Status) => Promise<void> | void}} View */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, unknown>} [properties] @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} title @param {Child[]} children */
export const card = (title, ...children) => h("section", {}, h("h2", {}, title), ...children);

/** @param {Child[]} children */
export const quiet = (...children) => h("p", { className: "quiet" }, ...children);

/** @param {string} label @param {HTMLElement} input */
export const field = (label, input) => h("label", {}, label, input);

/** @param {string} label @param {() => unknown} act @param {string} [className] */
export const button = (label, act, className = "") =>
  h("button", { type: "button", className, onclick: () => attempt(act) }, label);

/** @param {() => unknown} act @param {Child[]} children */
export function form(act, ...children) {
  const element = h("form", {}, ...children);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    attempt(act);
  });
  return element;
}

/** @param {[string, string][]} pairs Each a label and its figure. */
export const totals = (pairs) =>
  pairs.map(([label, value]) => h("div", {}, h("dt", {}, label), h("dd", {}, value)));

/** @param {Child[]} cells @param {number[]} [numbers] The columns that hold figures. @param {"td" | "th"} [tag] */
export const row = (cells, numbers = [], tag = "td") =>
  h("tr", {}, ...cells.map((cell, at) => h(tag, { className: numbers.includes(at) ? "number" : "" }, cell)));

/** @param {string[]} headings @param {Child[][]} rows @param {number[]} [numbers] */
export const table = (headings, rows, numbers = []) =>
  h("table", {}, row(headings, numbers, "th"), ...rows.map((cells) => row(cells, numbers)));

/** @param {string} page @param {string} subject */
export const linkTo = (page, subject) => h("a", { href: `#${page}/${encodeURIComponent(subject)}` }, subject);

/** Replaces what an element holds, and keeps the keyboard's place. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...children);
  const twins = focused ? [...element.querySelectorAll("a, button")] : [];
  const twin = twins.find((other) => other.isEqualNode(focused)) ?? twins[0];
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

let noticeTimer = 0;

/** @param {string} text @param {"good" | "problem"} tone */
export function notify(text, tone) {
  Object.assign(byId("notice"), { textContent: text, className: tone });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => byId("notice").replaceChildren(), tone === "good" ? 5000 : 12_000);
}

/** @param {() => unknown} act */
export async function attempt(act) {
  try {
    await act();
  } catch (error) {
    notify(error instanceof Error ? error.message : String(error), "problem");
  }
}

/** @param {string} title @param {string} verb @param {Child[]} children @returns {Promise<boolean>} */
export function confirmed(title, verb, ...children) {
  const choices = h(
    "form",
    { method: "dialog" },
    h("button", { value: "yes", className: "danger" }, verb),
    h("button", { autofocus: true }, "Cancel"),
  );
  const dialog = h("dialog", { ariaLabel: title }, h("h2", {}, title), ...children, choices);
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    });
  });
}
