/** Requests to Meno's API. Whatever goes wrong is thrown as a Problem with a sentence for the learner. */
import { fetchApi, isForAnother, jsonOf, Problem } from "./http.js";
import { changeLearner, identifyQuietly, shownLearner } from "./identity.js";
import { signal as tell } from "./signals.js";

export { Problem };

/**
 * Each request names the learner whom the page shows, so that it cannot read or change another's data.
 * @param {string} path below `/api/`
 * @param {import("./http.js").Options} [options]
 * @returns {Promise<Response>} always a successful one
 */
export async function request(path, options = {}) {
  const response = await fetchApi(path, options, (await shownLearner())?.learner_id ?? "none").catch(async (error) => {
    if (isForAnother(error)) await identifyQuietly();
    throw error;
  });
  if ((options.method ?? "GET") !== "GET") tell("wrote", path);
  return response;
}

/** @param {string} path below `/api/` @returns {Promise<any>} */
export const getJson = (path) => send("GET", path);

/**
 * @param {string} method @param {string} path below `/api/` @param {object} [body]
 * @returns {Promise<any>} null if the answer has no body
 */
export const send = async (method, path, body) => jsonOf(await request(path, { method, body }));

/**
 * Become a guest, sign in, sign up or recover an account, without this tab being cleared for it.
 * @param {string} path below `/api/` @param {{name?: string}} [body] @returns {Promise<any>}
 */
export async function startSession(path, body) {
  const from = (await shownLearner())?.learner_id ?? "none";
  const start = async () => jsonOf(await fetchApi(path, { method: "POST", body }, from));
  return changeLearner(start, body?.name ?? null);
}

/** Become a guest, unless this page already shows someone: a new session would hide their memories. */
export async function ensureSession() {
  if (!(await shownLearner())) await startSession("session");
}
