/** What a signed-in learner can do about their sessions and password. */
import { send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { onPress, onSubmit } from "./forms.js";
import { leave } from "./leaving.js";
import { offerTokens } from "./tokens.js";

/** @param {string} name */
export function offerSecurity(name) {
  const parts = partsOf(byId("security"));
  parts.name.textContent = parts.username.defaultValue = name;
  onPress(parts.signOut, () => signOut(false));
  onPress(parts.signOutEverywhere, async () => {
    const text = "Every browser, this one too, will need your password again. API tokens keep working.";
    if (await confirmAction({ title: "Sign out everywhere?", text, action: "Sign out everywhere" })) await signOut(true);
  });
  onSubmit(byId("password-form"), changePassword, ({ status }) => status === 403 && "current_password");
  offerTokens();
  byId("security").hidden = false;
}

/** @param {boolean} everywhere */
async function signOut(everywhere) {
  await send("POST", "account/sign-out", { everywhere }).catch((error) => {
    // A session that has already ended still leaves this browser to be cleared.
    if (everywhere || error.status !== 401) throw error;
  });
  leave(everywhere ? "You are signed out everywhere." : "You are signed out.", { keepTheme: true });
}

/** @param {Record<string, string>} values */
async function changePassword(values) {
  await send("POST", "account/password", values);
  byId("password-form").reset();
  toast("Password changed. Your other devices are signed out.");
}
