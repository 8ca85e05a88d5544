/** The ways in: signing in, creating an account, recovering one, or being a guest. */
import { ensureSession, send } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { onSubmit } from "./forms.js";
import { takeFarewell } from "./leaving.js";
import { showRecoveryCode } from "./recovery.js";
import { showTab } from "./tabs.js";

const root = byId("entry");
const parts = partsOf(root);

/** @param {import("./main.js").Me | null} guest @param {import("./main.js").Access} access */
export function offerEntry(guest, access) {
  const needsCode = !guest && access.access_code;
  const mayBeGuest = !guest && access.guests;
  parts.title.textContent = guest ? "Keep your history" : "Welcome to Meno";
  parts.lede.textContent = introduction(guest, access);
  parts.farewell.textContent = takeFarewell();
  parts.farewell.hidden = !parts.farewell.textContent;
  parts.merge.hidden = !guest?.has_history;
  if (!needsCode) for (const code of [parts.accessCode, parts.guestCode]) code.remove();
  connectForms();
  if (!mayBeGuest) for (const way of [parts.guestTab, byId("guest-form")]) way.remove();

  const usual = guest ? "create" : needsCode && mayBeGuest ? "guest" : "sign-in";
  showTab(root, usual);
  addEventListener("hashchange", () => {
    if (showTab(root, usual) === "recover") byId("recover-name").focus();
  });
  root.hidden = false;
}

/** @param {import("./main.js").Me | null} guest @param {import("./main.js").Access} access */
function introduction(guest, access) {
  if (guest && !access.guests) return "This server no longer has guests. Create an account, and you keep everything.";
  if (guest) return "You are a guest, known only to this browser. An account keeps everything, on any device.";
  if (access.access_code) return "Newcomers to this server need an access code.";
  return "With an account, your tutor remembers you on any device.";
}

function connectForms() {
  onSubmit(
    byId("sign-in-form"),
    async ({ name, password, merge }) => {
      await send("POST", "account/sign-in", { name, password, merge: Boolean(merge) });
      location.assign("/");
    },
    ({ status }) => status === 403 && "password",
  );
  onSubmit(
    byId("create-form"),
    async (values) => showRecoveryCode(values.name, (await send("POST", "account", values)).recovery_code),
    ({ status }) => (status === 409 && "name") || (status === 403 && "access_code"),
  );
  onSubmit(
    byId("recover-form"),
    async (values) => {
      const { recovery_code } = await send("POST", "account/recover", values);
      showRecoveryCode(values.name, recovery_code);
    },
    ({ status }) => status === 403 && "recovery_code",
  );
  onSubmit(
    byId("guest-form"),
    async (values) => {
      await (values.access_code ? send("POST", "session", values) : ensureSession());
      location.assign("/");
    },
    ({ status }) => status === 403 && "access_code",
  );
}
