/** Personal API tokens. */
import { getJson, send } from "../api.js";
import { copyOnClick } from "../clipboard.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { toast } from "../toast.js";
import { onPress, onSubmit } from "./forms.js";

const parts = partsOf(byId("tokens"));
let revealedId = "";

export function offerTokens() {
  copyOnClick(parts.copy, () => parts.secret.textContent);
  onSubmit(parts.form, async (values) => {
    const made = await send("POST", "account/tokens", values);
    parts.form.reset();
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
}

/** @param {{id: string, label: string, created_at: string}} token */
function tokenRow({ id, label, created_at }) {
  const row = fromTemplate("token-template");
  row.label.textContent = label;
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
