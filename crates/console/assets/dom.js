// Builds pages from nodes alone, so that text from the web can never become markup.

/** @typedef {Node | string} Child */
/**
 * @template [Status=import("./api.js").Status]
 * @typedef {{nodes: Child[], refresh?: (status: Status) => Promise<void> | void}} View
 */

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

/**
 * The second click of a double click is ignored: it may land on a row that has moved up.
 * @param {string} label @param {() => unknown} act @param {string} [className]
 */
export function button(label, act, className = "") {
  const onclick = (/** @type {MouseEvent} */ click) => click.detail < 2 && attempt(act);
  return h("button", { type: "button", className, onclick }, label);
}

/** @param {() => unknown} act @param {Child[]} children */
export function form(act, ...children) {
  const element = h("form", {}, ...children);
  element.addEventListener("click", (click) => {
    if (click.detail > 1 && click.target instanceof HTMLButtonElement) click.preventDefault();
  });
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

/** A narrow window shows each cell beside its heading. @param {HTMLTableRowElement} cells @param {string[]} headings */
export function labelled(cells, headings) {
  for (const cell of cells.cells) cell.dataset.label = headings[cell.cellIndex];
  return cells;
}

/** @param {string[]} headings @param {Child[][]} rows @param {number[]} [numbers] */
export const table = (headings, rows, numbers = []) =>
  h(
    "table",
    {},
    row(headings, numbers, "th"),
    ...rows.map((cells) => labelled(row(cells, numbers), headings)),
  );

/** @param {string} page @param {string} subject @param {string} [shown] */
export const linkTo = (page, subject, shown = subject) =>
  h("a", { href: `#${page}/${encodeURIComponent(subject)}` }, shown);

/** Replaces what an element holds, and keeps the keyboard's place. @param {Element} element @param {Child[]} children */
export function fill(element, ...children) {
  // Text that has not changed stays selected. Equal controls may still do different things.
  const isSame = (/** @type {Child} */ child, /** @type {number} */ at) =>
    child instanceof Node && child.isEqualNode(element.childNodes[at]);
  if (
    children.length === element.childNodes.length &&
    children.every(isSame) &&
    !element.querySelector("button, input")
  )
    return;
  const focused = element.contains(document.activeElement) ? document.activeElement : null;
  element.replaceChildren(...children);
  const twins = focused ? [...element.querySelectorAll("a, button")] : [];
  const twin = twins.find((other) => other.isEqualNode(focused)) ?? twins[0];
  if (twin instanceof HTMLElement) twin.focus({ preventScroll: true });
}

let noticeTimer = 0;

/** @param {string} text @param {"good" | "quiet" | "problem"} tone */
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
