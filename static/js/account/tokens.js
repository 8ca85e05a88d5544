/** Personal API tokens. */
import { getJson, send } from "../api.js";
import { copyOnClick } from "../clipboard.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { toast } from "../toast.js";
import { EDITORS } from "./editors.js";
import { onPress, onSubmit } from "./forms.js";

const parts = partsOf(byId("tokens"));
let revealedId = "";

export function offerTokens() {
  copyOnClick(parts.copy, () => parts.secret.textContent);
  copyOnClick(parts.copyConfiguration, () => parts.configuration.textContent);
  parts.editor.append(...EDITORS.map(({ name }) => new Option(name)));
  parts.editor.addEventListener("change", showConfiguration);
  parts.scopes.addEventListener("change", explainRights);
  explainRights();
  onSubmit(parts.form, async ({ label, scopes }) => {
    const made = await send("POST", "account/tokens", { label, scopes: scopes.split(" ") });
    parts.form.reset();
    explainRights();
    parts.list.append(tokenRow(made));
    reveal(made.id, made.token);
    parts.fresh.focus();
  });
  getJson("account/tokens").then(
    ({ tokens }) => parts.list.replaceChildren(...tokens.map(tokenRow)),
    (error) => parts.list.append(textElement("li", `Your tokens could not be listed. ${error.message}`, "fault")),
  );
}

/** @param {string} id @param {string} secret */
function reveal(id, secret) {
  revealedId = id;
  parts.secret.textContent = secret;
  parts.fresh.hidden = !secret;
  showConfiguration();
}

function showConfiguration() {
  const { hint, configuration } = EDITORS[parts.editor.selectedIndex];
  const token = parts.secret.textContent;
  parts.editorHint.textContent = hint;
  parts.configuration.textContent = token && configuration(location.origin, token);
}

function explainRights() {
  parts.scopesHint.textContent = parts.scopes.selectedOptions[0].dataset.hint;
}

/** As the form names them. The API can also make a mix that the form lacks. @param {string[]} scopes */
function rightsOf(scopes) {
  const offered = [...parts.scopes.options].find(({ value }) => value === scopes.join(" "));
  return offered?.text ?? `Can ${scopes.join(" and ")}`;
}

/** @param {{id: string, label: string, scopes: string[], created_at: string}} token */
function tokenRow({ id, label, scopes, created_at }) {
  const row = fromTemplate("token-template");
  row.label.textContent = label;
  row.rights.textContent = rightsOf(scopes);
  showDate(row.time, created_at);
  row.revoke.setAttribute("aria-label", `Revoke ${label}`);
  onPress(row.revoke, async () => {
    const text = `Whatever uses “${label}” will stop working at once.`;
    if (!(await confirmAction({ title: "Revoke this token?", text, action: "Revoke", danger: true }))) return;
    await send("DELETE", `account/tokens/${encodeURIComponent(id)}`);
    if (id === revealedId) reveal("", "");
    row.root.remove();
    byId("token-label").focus();
    toast("Token revoked.");
  });
  return row.root;
}
