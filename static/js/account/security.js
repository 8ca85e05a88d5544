/** What a signed-in learner can do about their sessions and password. */
import { send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { onPress, onSubmit } from "./forms.js";
import { leave } from "./leaving.js";
import { showRecoveryCode } from "./recovery.js";
import { offerTokens } from "./tokens.js";

/** @param {{name: string, has_password: boolean}} account */
export function offerSecurity({ name, has_password }) {
  byId("password-form").hidden = byId("renew-form").hidden = !has_password;
  byId("school-account").hidden = has_password;
  const parts = partsOf(byId("security"));
  parts.name.textContent = parts.username.defaultValue = parts.renewUsername.defaultValue = name;
  onPress(parts.signOut, () => signOut(false));
  onPress(parts.signOutEverywhere, async () => {
    const text = "Every browser, this one too, will need to sign in again. API tokens keep working.";
    if (await confirmAction({ title: "Sign out everywhere?", text, action: "Sign out everywhere" })) await signOut(true);
  });
  onSubmit(byId("password-form"), changePassword, ({ status }) => status === 403 && "current_password");
  onSubmit(
    byId("renew-form"),
    async (values) => {
      const { recovery_code } = await send("POST", "account/recovery-code", values);
      byId("renew-form").reset();
      showRecoveryCode(name, recovery_code, "/account");
    },
    ({ status }) => status === 403 && "current_password",
  );
  offerTokens();
  byId("security").hidden = false;
}

/** @param {boolean} everywhere */
async function signOut(everywhere) {
  await send("POST", "account/sign-out", { everywhere });
  leave(everywhere ? "You are signed out everywhere." : "You are signed out.", { keepTheme: true });
}

/** @param {Record<string, string>} values */
async function changePassword(values) {
  await send("POST", "account/password", values);
  byId("password-form").reset();
  toast("Password changed. Your other devices are signed out.");
}
