/** Who is using this browser, and the web storage that is theirs alone. */
import { getJson, Problem } from "./api.js";
import { onSignal, signal } from "./signals.js";
import { browserStore, tabStore } from "./storage.js";

/** @typedef {{learner_id: string, name: string | null}} Learner */

const OWNED = "own.";
const VISITOR = `${OWNED}visitor.`;
const CHANGES_LEARNER = /^(account|me$|session$)/;

/** Null for a visitor, and undefined until the server has said. @type {Learner | null | undefined} */
let learner;
let asked = 0;
let answered = 0;

const prefix = () => (learner ? `${OWNED}${learner.learner_id}.` : VISITOR);

/** What a visitor typed follows them into their session. What another learner left behind is removed. */
function claimStorage() {
  for (const store of [browserStore, tabStore]) {
    for (const key of store.keys()) {
      if (!key.startsWith(OWNED) || key.startsWith(prefix())) continue;
      if (key.startsWith(VISITOR)) store.set(prefix() + key.slice(VISITOR.length), store.get(key));
      store.set(key, null);
    }
  }
}

/** Ask the server again. @returns {Promise<Learner | null>} */
export async function identify() {
  const turn = ++asked;
  const found = await getJson("me").catch((error) => {
    if (error instanceof Problem && error.status === 401) return null;
    throw error;
  });
  // An answer from before a sign-in may arrive after one from since.
  if (turn < answered) return learner ?? null;
  answered = turn;
  const changed = learner === undefined || found?.learner_id !== learner?.learner_id || found?.name !== learner?.name;
  learner = found;
  claimStorage();
  if (changed) signal("learner", found);
  return found;
}

export const currentLearner = () => learner;

/** Until it is known whose they are, nothing is read or written. @param {typeof browserStore} store */
function owned(store) {
  return {
    /** @param {string} key @returns {any} */
    get: (key) => (learner === undefined ? null : store.get(prefix() + key)),
    /** @param {string} key @param {unknown} value null removes it */
    set: (key, value) => learner !== undefined && store.set(prefix() + key, value),
  };
}

export const learnerStore = owned(browserStore);
export const learnerTabStore = owned(tabStore);

/** A failure here leaves things as they were; the next request that matters reports it. */
export const identifyQuietly = () => identify().catch(() => learner);

/** Settles once the first answer, or failure, is in. */
export const identified = identifyQuietly();

onSignal("wrote", (path) => CHANGES_LEARNER.test(path) && identifyQuietly());
// Another tab may have signed out meanwhile.
document.addEventListener("visibilitychange", () => document.hidden || identifyQuietly());
