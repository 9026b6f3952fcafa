// One's own password, and for an administrator all users.

import { change, get, post } from "./api.js";
import { button, card, confirmed, field, fill, form, h, quiet } from "./dom.js";
import { history, listing } from "./register.js";

/** @param {boolean} required */
const newPassword = (required) =>
  h("input", { type: "password", autocomplete: "new-password", minLength: 10, required });

function ownPassword() {
  const [old, next] = [
    h("input", { type: "password", autocomplete: "current-password", required: true }),
    newPassword(true),
  ];
  const save = () => change("POST", "password", { old: old.value, new: next.value });
  return card(
    "Your password",
    form(
      save,
      field("Present one", old),
      field("New one", next),
      h("button", {}, "Change, and sign in again"),
    ),
  );
}

function adding() {
  const [name, password] = [h("input", { required: true, autocomplete: "off" }), newPassword(false)];
  const role = h("select", {}, ...["curator", "viewer", "admin"].map((name) => new Option(name)));
  async function save() {
    await change("POST", "users", { name: name.value, role: role.value, password: password.value || null });
    [name.value, password.value] = ["", ""];
  }
  const roles = quiet(
    "A viewer sees all but this. A curator also changes targets and steers harvests. An admin also manages users.",
  );
  return card(
    "Add or change a user",
    form(
      save,
      field("Name", name),
      field("Role", role),
      field("Password", password),
      h("button", { className: "primary" }, "Save"),
    ),
    roles,
  );
}

/** @returns {import("./register.js").View} */
export function users() {
  const [list, token, changes] = [h("div"), h("p", { role: "status" }), h("div")];
  const [own, all] = [
    ownPassword(),
    h("div", { hidden: true }, adding(), card("Users", list, token), card("History", changes)),
  ];

  /** @param {string} name */
  function controls(name) {
    const path = `users/${encodeURIComponent(name)}`;
    async function issue() {
      const answer = await post(`${path}/token`, {});
      token.replaceChildren(`The token of ${name}, which is shown only now: `, h("code", {}, answer.token));
    }
    const remove = async () => (await confirmed(`Remove ${name}?`, "Remove")) && change("DELETE", path);
    return h("span", {}, button("New API token", issue), " ", button("Remove…", remove, "danger"));
  }

  return {
    nodes: [h("h1", {}, "Users"), all, own],
    async refresh(home) {
      all.hidden = home.user.role !== "admin";
      if (all.hidden) return;
      /** @type {{users: {name: string, role: string}[], changes: import("./register.js").Change[]}} */
      const found = await get("users");
      own.hidden = !found.users.some(({ name }) => name === home.user.name);
      const rows = found.users.map(({ name, role }) => [name, role, controls(name)]);
      fill(
        list,
        listing(["Name", "Role", ""], rows, "None yet. Add an admin, and then sign in by that name.", [2]),
      );
      fill(changes, history(found.changes, home));
    },
  };
}
