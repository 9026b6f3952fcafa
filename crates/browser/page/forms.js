// Tells the driver what a form would send. Where pagers may post, it asks for that as a script would, so that the driver decides.

/** @param {Reporter} report @param {boolean} postsBack */
function findForms(report, postsBack) {
  const TYPED = "textarea,input:not([type=hidden],[type=radio],[type=submit],[type=image],[type=button])";
  const PERSONAL = "textarea,input:is([type=password],[type=email],[type=tel],[type=file])";
  const SUBMITTERS =
    "form[method=post i] :is(button:not([type]),[type=submit],[type=image]):not([formaction],[formmethod])";
  /** A longer value is a state or a token, and says nothing of what is asked for. */
  const LONGEST_VALUE = 500;

  // A field named "action" or "method" hides the form's own property.
  const attribute = (/** @type {Element} */ form, /** @type {string} */ name) =>
    Element.prototype.getAttribute.call(form, name) ?? "";
  const holds = (/** @type {Element} */ part, /** @type {string} */ selector) =>
    Element.prototype.querySelector.call(part, selector) !== null;

  /** With the button's last, where the driver looks for it. @param {HTMLFormElement} form @param {HTMLInputElement | null} [button] */
  function fieldsOf(form, button) {
    const fields = new URLSearchParams(/** @type {any} */ (new FormData(form)));
    if (button?.name && button.type !== "image") fields.append(button.name, button.value);
    else if (button?.name) for (const side of "xy") fields.append(`${button.name}.${side}`, "0");
    return fields;
  }

  /** @param {HTMLFormElement} form @param {string} action @param {URLSearchParams} body */
  async function turnPage(form, action, body) {
    const answer = await fetch(action, { method: "POST", body });
    if (!answer.ok) return;
    const next = new DOMParser().parseFromString(await answer.text(), "text/html");
    // Scripts hold on to the form.
    const twin = next.forms[[...document.forms].indexOf(form)];
    if (twin) form.replaceChildren(...twin.childNodes);
    twin?.replaceWith(form);
    document.body.replaceChildren(...next.body.childNodes);
  }

  return {
    /** In place of its submission. @param {HTMLFormElement} form @param {boolean} wasClicked @param {HTMLInputElement | null} [button] */
    divert(form, wasClicked, button) {
      const method = attribute(form, "method").toUpperCase();
      if (method === "DIALOG") return;
      const [action, fields] = [attribute(form, "action") || location.href, fieldsOf(form, button)];
      if (method === "POST" && postsBack && wasClicked)
        return void turnPage(form, action, fields).catch(() => {});
      report(action, "form", method === "POST" ? method : "GET");
      if (!wasClicked || (method !== "POST" && holds(form, PERSONAL))) return;
      const told = [...fields].map(([name, value]) => [
        name,
        method === "POST" ? value.slice(0, LONGEST_VALUE) : value,
      ]);
      const how = method === "POST" ? "posting" : holds(form, TYPED) ? "search" : "menu";
      report(action, how, `${location.href} ${new URLSearchParams(told)}`);
    },

    /** Whether a button that sends a form may be a pager's. Beside fields to fill in, it must send a number. @param {any} button */
    mayPage(button) {
      if (!postsBack || !button.matches(SUBMITTERS) || !button.form) return false;
      const part = partOf(button.form, button);
      const isNumbered = button.name && /^\d+$/.test(button.value);
      return !holds(part, isNumbered ? PERSONAL : `${TYPED},select,[type=radio]`);
    },
  };
}
