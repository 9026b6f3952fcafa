// Tells the driver what a form would send. Where pagers may post, it asks for that as a script would, so that the driver decides.

/** @param {Reporter} report @param {boolean} postsBack */
function findForms(report, postsBack) {
  const FILLED_IN = `${TYPED},[type=checkbox],[type=range]`;
  const PERSONAL = "textarea,input:is([type=password],[type=email],[type=tel],[type=file])";
  const SUBMITTERS = ":is(button:not([type]),[type=submit],[type=image]):not([formaction],[formmethod])";
  /** A longer value is a state or a token, and says nothing of what is asked for. */
  const LONGEST_VALUE = 500;
  const LONGEST_MARKUP = 1 << 20;

  // A field named "action" or "method" hides the form's own property.
  const attribute = (/** @type {Element} */ form, /** @type {string} */ name) =>
    Element.prototype.getAttribute.call(form, name) ?? "";
  const methodOf = (/** @type {Element} */ form) => attribute(form, "method").toUpperCase();
  /** In a table, a form's fields may stand outside it. @param {Element} part @param {string} selector */
  const holds = (part, selector) =>
    part instanceof HTMLFormElement
      ? [...Reflect.get(HTMLFormElement.prototype, "elements", part)].some((each) => each.matches(selector))
      : part.querySelector(selector) !== null;

  /** In the page's character set, as a link's query is. @param {Iterable<string[]>} fields */
  function encode(fields) {
    const escaped = (/** @type {string} */ text) =>
      text.replace(/[\0-\x7f]+/g, (ascii) => `${new URLSearchParams([["", ascii]])}`.slice(1));
    const link = document.createElement("a");
    link.href = `http://form/?${[...fields].map((pair) => pair.map(escaped).join("=")).join("&")}`;
    return link.search.slice(1);
  }

  /** With the button's last, where the driver looks for it. @param {HTMLFormElement} form @param {HTMLInputElement | null} [button] */
  function fieldsOf(form, button) {
    const fields = new URLSearchParams(/** @type {any} */ (new FormData(form)));
    if (button?.name && button.type !== "image") fields.append(button.name, button.value);
    else if (button?.name) for (const side of "xy") fields.append(`${button.name}.${side}`, "0");
    return fields;
  }

  /** Only a page's own parser gives a table's form the fields that follow it. @param {Element} twin @param {Element} form */
  function claimFields(twin, form) {
    const id = attribute(form, "id") || "pager";
    form.setAttribute("id", id);
    const parts = [...(twin.closest("table")?.querySelectorAll("form,input,select,textarea,button") ?? [])];
    for (const part of parts.slice(parts.indexOf(twin) + 1)) {
      if (part.localName === "form") break;
      part.setAttribute("form", id);
    }
  }

  /** @param {HTMLFormElement} form @param {string} action @param {string} body */
  async function turnPage(form, action, body) {
    const headers = { "Content-Type": "application/x-www-form-urlencoded" };
    const answer = await fetch(action, { method: "POST", headers, body });
    if (!answer.ok) return;
    const markup = new TextDecoder(document.characterSet).decode(await answer.arrayBuffer());
    const next = new DOMParser().parseFromString(markup, "text/html");
    // Scripts hold on to the form.
    const twin = next.forms[[...document.forms].indexOf(form)];
    if (twin) {
      if (twin.matches(":is(table,tbody,tr) > :empty")) claimFields(twin, form);
      form.replaceChildren(...twin.childNodes);
      twin.replaceWith(form);
    }
    document.body.replaceChildren(...next.body.childNodes);
  }

  let isAtDeletion = false;

  return {
    /** For one that is about to be clicked. Its form's own names need not say what it does. @param {Element} [control] */
    noteControl(control) {
      const script = ["onclick", "href"].map((name) => control?.getAttribute(name));
      const label = control?.localName === "a" ? control.textContent : "";
      isAtDeletion = /\b(delete|remove)/i.test(`${label} ${script}`);
    },

    /** Of those that may be menus of URLs, as scripts have made them. In another character set, a copy would send other bytes. */
    markup() {
      const mayBeMenu = (/** @type {Element} */ form) =>
        methodOf(form) !== "POST" && !holdsSettings(form) && holds(form, "select,[type=radio]");
      const menus = document.characterSet === "UTF-8" ? [...document.forms].filter(mayBeMenu) : [];
      const markup = menus.map((form) => Reflect.get(Element.prototype, "outerHTML", form)).join("");
      return markup && markup.length < LONGEST_MARKUP ? [document.baseURI, markup.toWellFormed()] : null;
    },

    /** In place of its submission. @param {HTMLFormElement} form @param {boolean} wasClicked @param {HTMLInputElement | null} [button] */
    divert(form, wasClicked, button) {
      const method = methodOf(form);
      if (method === "DIALOG") return;
      const [action, fields] = [attribute(form, "action") || location.href, fieldsOf(form, button)];
      if (method === "POST" && postsBack && wasClicked)
        return void turnPage(form, action, encode(fields)).catch(() => {});
      report(action, "form", method === "POST" ? method : "GET");
      if (!wasClicked || isAtDeletion || (method !== "POST" && holds(form, PERSONAL))) return;
      const told = [...fields].map(([name, value]) => [
        name,
        method === "POST" ? value.slice(0, LONGEST_VALUE) : value,
      ]);
      const how = method === "POST" ? "posting" : holds(form, FILLED_IN) ? "search" : "menu";
      report(action, how, `${location.href} ${encode(told)}`);
    },

    /** Whether a button that sends a form may be a pager's. Beside fields to fill in, it must send a number. @param {any} button */
    mayPage(button) {
      if (!postsBack || !button.form || !button.matches(SUBMITTERS) || methodOf(button.form) !== "POST")
        return false;
      const part = partOf(button.form, button);
      const isNumbered = button.name && /^\d+$/.test(button.value);
      return !holds(part, isNumbered ? PERSONAL : `${FILLED_IN},select,[type=radio]`);
    },
  };
}
