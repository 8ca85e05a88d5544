/** The account page: what it offers depends on who is here, and on whom the server lets in. */
import { getJson, Problem } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { currentLearner, identifyQuietly } from "../identity.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { offerEntry, offerGuestHistory } from "./entry.js";
import { offerErasure } from "./erasure.js";
import { offerImport } from "./importing.js";
import { showQuotas } from "./quotas.js";
import { offerSecurity } from "./security.js";
import { offerWaitingGuests } from "./waiting-guests.js";

/**
 * @typedef {{name: string | null, has_history: boolean}} Me a guest has no name
 * @typedef {{guests: boolean, access_code: boolean}} Access
 */

/** @returns {Promise<Me | null>} */
function whoIsHere() {
  return getJson("me").catch((error) => {
    if (error.status === 401) return null;
    throw error;
  });
}

/** @param {Me | null} me @param {Access} access */
async function show(me, access) {
  if (me?.name) offerSecurity(await getJson("account"));
  else offerEntry(me, access);
  if (me?.name) offerWaitingGuests();
  // Importing makes a stranger a guest, which only an open server allows.
  const mayImport = Boolean(me?.name) || (access.guests && (me !== null || !access.access_code));
  byId("import").hidden = !mayImport;
  byId("export").hidden = byId("erase-form").hidden = !me;
  byId("data").hidden = !me && !mayImport;
  offerImport(() => {
    byId("export").hidden = byId("erase-form").hidden = false;
    if (!me?.name) offerGuestHistory(true);
    addressExports();
    showQuotas();
  });
  if (me) showQuotas();
  addressExports();
  offerErasure();
  byId("account").hidden = false;
}

/** A link sends no header, so its address names the learner. */
function addressExports() {
  for (const link of byId("export").querySelectorAll("a")) {
    const address = new URL(link.href);
    address.searchParams.set("for_learner", currentLearner()?.learner_id ?? "none");
    link.href = address.href;
    link.onclick = () => void identifyQuietly();
  }
}

reloadForAnotherLearner();
try {
  await show(...(await Promise.all([whoIsHere(), getJson("access")])));
} catch (error) {
  if (!(error instanceof Problem)) throw error;
  const failure = partsOf(byId("account-failure"));
  byId("account-failure").hidden = false;
  failure.reason.textContent = error.message;
  failure.retry.addEventListener("click", () => location.reload());
} finally {
  byId("account-loading").hidden = true;
}
