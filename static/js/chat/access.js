/** Being let in: as a new guest where the server allows it, and otherwise by way of the account page. */
import { getJson, Problem, startSession } from "../api.js";
import { currentLearner, identify, identifyQuietly } from "../identity.js";
import { onSignal } from "../signals.js";
import { tabStore } from "../storage.js";

export const ACCOUNT_PAGE = "/account";

/** Why a newcomer cannot just start, if so. @param {{guests: boolean, access_code: boolean}} access */
function barrier({ guests, access_code }) {
  if (!guests) return "This server has no guests. Sign in, or create an account.";
  return access_code ? "This server needs an access code, or an account." : null;
}

/** Become a guest, unless this browser is already someone: a new session would hide their memories. */
export async function admit() {
  if (await identify()) return;
  const detail = barrier(await getJson("access"));
  if (detail) throw new Problem({ status: 401, detail });
  await startSession("session");
}

/** A message that the server has not accepted yet. @type {string | null} */
let unsent = null;

/**
 * If sending shows that a guest's session has ended, the page is cleared of all but the message just written.
 * @param {import("../types.js").Question} question @param {() => Promise<Response>} sending
 */
export function keepingUnsent({ message, incognito }, sending) {
  unsent = incognito ? null : message;
  return sending().finally(() => (unsent = null));
}

onSignal("cleared", (gone) => unsent && !gone?.name && tabStore.set("unsent", unsent));

/** @param {import("./composer.js").Composer} composer @param {import("./banner.js").Banner} banner */
export function offerUnsent(composer, banner) {
  const message = tabStore.get("unsent");
  tabStore.set("unsent", null);
  // Whoever has signed in meanwhile did not write it.
  if (!message || currentLearner() !== null) return;
  composer.giveBack(message);
  const detail = "Retry sends your message in a new conversation, as a new guest.";
  banner.fail("Your session has ended", new Problem({ detail }), () => composer.submit());
}

/** @param {Problem} problem @returns {Promise<string | null>} null unless the account page is the remedy */
export async function reasonToSignIn(problem) {
  if (problem.status !== 401 && problem.status !== 403) return null;
  const access = await getJson("access").catch(() => null);
  if (!access || !barrier(access)) return null;
  await identifyQuietly();
  const learner = currentLearner();
  if (!learner) return barrier(access);
  return !access.guests && !learner.name ? problem.message : null;
}
