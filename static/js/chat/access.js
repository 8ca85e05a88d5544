/** Being let in: as a new guest where the server allows it, and otherwise by way of the account page. */
import { getJson, Problem, request } from "../api.js";
import { currentLearner, identify, identifyQuietly } from "../identity.js";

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
  await request("session", { method: "POST" });
  await identify();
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
