/** The ways in: signing in, creating an account, recovering one, or being a guest. */
import { startSession } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { currentLearner } from "../identity.js";
import { destination } from "./destination.js";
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
  offerGuestHistory(Boolean(guest?.has_history));
  if (!needsCode) parts.guestCode.remove();
  // An account that starts empty is a newcomer, even if a guest makes it.
  const showCode = () => {
    parts.accessCode.hidden = !access.access_code || (Boolean(guest) && parts.keepBox.checked);
    byId("create-access_code").disabled = parts.accessCode.hidden;
  };
  parts.keepBox.addEventListener("change", showCode);
  showCode();
  connectForms();
  if (!mayBeGuest) for (const way of [parts.guestTab, byId("guest-form")]) way.remove();

  const usual = guest ? "create" : needsCode && mayBeGuest ? "guest" : "sign-in";
  showTab(root, usual);
  addEventListener("hashchange", () => {
    if (showTab(root, usual) === "recover") byId("recover-name").focus();
  });
  root.hidden = false;
}

/** @param {boolean} exists */
export function offerGuestHistory(exists) {
  parts.merge.hidden = parts.keep.hidden = !exists;
  if (parts.schoolGuest) parts.schoolGuest.hidden = !exists;
}

/** The form is emptied, or Back would fill it in for the next person. @param {string} form @param {string} path @param {object} values */
async function enter(form, path, values) {
  const session = await startSession(path, values);
  byId(form).reset();
  return session;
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
      await enter("sign-in-form", "account/sign-in", { name, password, merge: Boolean(merge) });
      location.assign(destination());
    },
    ({ status }) => status === 403 && "password",
  );
  onSubmit(
    byId("create-form"),
    async (values) => {
      const { recovery_code } = await enter("create-form", "account", { ...values, keep_history: parts.keepBox.checked });
      showRecoveryCode(values.name, recovery_code, destination());
    },
    ({ status }) => (status === 409 && "name") || (status === 403 && "access_code"),
  );
  onSubmit(
    byId("recover-form"),
    async (values) => {
      const { recovery_code } = await enter("recover-form", "account/recover", values);
      showRecoveryCode(values.name, recovery_code, destination());
    },
    ({ status }) => status === 403 && "recovery_code",
  );
  onSubmit(
    byId("guest-form"),
    async (values) => {
      if (!currentLearner()) await enter("guest-form", "session", values);
      location.assign(destination());
    },
    ({ status }) => status === 403 && "access_code",
  );
}
