/**
 * Who is using this browser, and the web storage that is theirs alone.
 * A page shows one learner. Once the browser is no longer theirs, the page is cleared and loaded again.
 */
import { fetchApi, isForAnother, jsonOf, Problem } from "./http.js";
import { signal } from "./signals.js";
import { browserStore, tabStore } from "./storage.js";

/** @typedef {{learner_id: string, name: string | null, courses?: number, may_create_courses?: boolean}} Learner */

const OWNED = "own.";
const VISITOR = `${OWNED}visitor.`;
// A session that was ended from another device can only be noticed by asking.
const CHECK_MS = 10_000;
const HIDDEN_CHECK_MS = 60_000;
const CHECK_PATIENCE_MS = 30_000;
const NEVER = new Promise(() => {});

/** Null for a visitor, and undefined until the server has said. @type {Learner | null | undefined} */
let learner;
let asked = 0;
let answered = 0;
let checkedAt = 0;
/** Settles once this tab is not in the middle of changing who it is; never, if the page is on its way out. */
let settled = Promise.resolve();
/** Tells the other tabs to ask again. The message is the id of the learner who has gone, if one has. */
const tabs = new BroadcastChannel("meno.learner");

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

/** @param {Learner | null} found */
function show(found) {
  const changed = learner === undefined || found?.learner_id !== learner?.learner_id || found?.name !== learner?.name;
  learner = found;
  claimStorage();
  if (changed) signal("learner", found);
}

/** Hide the page at once, drop what the browser keeps of its learner, and load it again. @param {string} address */
function clearThisTab(address) {
  const gone = learner;
  document.documentElement.hidden = true;
  for (const store of gone ? [browserStore, tabStore] : []) {
    for (const key of store.keys()) {
      if (key.startsWith(OWNED) ? key.startsWith(prefix()) : gone.name && key !== "theme") store.set(key, null);
    }
  }
  learner = undefined;
  settled = NEVER;
  signal("cleared", gone ?? null);
  location.replace(address);
}

/**
 * The learner has gone: clear every tab that shows them.
 * @param {string} [address] for this tab; by default its own, without the conversation or memory that it names
 * @returns {Promise<never>} so that nothing which was under way goes on
 */
export function clearTabs(address = location.pathname) {
  if (settled === NEVER) return NEVER;
  tabs.postMessage(learner?.learner_id);
  clearThisTab(address);
  return NEVER;
}

/** Ask the server again. @returns {Promise<Learner | null>} */
export async function identify() {
  await settled;
  const [turn, before] = [++asked, learner];
  checkedAt = performance.now();
  const options = { signal: AbortSignal.timeout(CHECK_PATIENCE_MS) };
  const found = await fetchApi("me", options, before?.learner_id).then(jsonOf, (error) => {
    if (isForAnother(error) || (error instanceof Problem && error.status === 401)) return null;
    throw error;
  });
  await settled;
  // An answer from before a sign-in may arrive after one from since.
  if (turn < answered) return learner ?? null;
  answered = turn;
  if (learner && found?.learner_id !== learner.learner_id) return clearTabs();
  const arrived = learner !== undefined && found && (!learner || (found.name && !learner.name));
  if (learner === undefined) tabs.postMessage(null);
  show(found);
  if (arrived) signal("arrived", found);
  return found;
}

/**
 * A change that this tab makes itself. It stays as it is, since it may have a recovery code to show.
 * @template {{learner_id: string}} Session
 * @param {() => Promise<Session>} start @param {string | null} name @returns {Promise<Session>}
 */
export function changeLearner(start, name) {
  const change = start().then((session) => {
    if (settled === NEVER) return NEVER;
    answered = ++asked;
    tabs.postMessage(learner?.learner_id === session.learner_id ? null : learner?.learner_id);
    show({ learner_id: session.learner_id, name });
    return session;
  });
  if (settled !== NEVER) settled = change.catch(() => {});
  return change.catch(async (error) => {
    if (isForAnother(error)) await identifyQuietly();
    throw error;
  });
}

/** Whom this page shows, asking first if that is not known yet. @returns {Promise<Learner | null>} */
export async function shownLearner() {
  await identified;
  await settled;
  return learner === undefined ? identify() : learner;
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

tabs.addEventListener("message", async ({ data: gone }) => {
  await settled;
  if (gone && gone === learner?.learner_id) clearThisTab(location.pathname);
  else identifyQuietly();
});
document.addEventListener("visibilitychange", () => document.hidden || identifyQuietly());
for (const name of ["focus", "online"]) addEventListener(name, () => identifyQuietly());
setInterval(() => {
  if (learner && (!document.hidden || performance.now() - checkedAt >= HIDDEN_CHECK_MS)) identifyQuietly();
}, CHECK_MS);

// A page that Back restores whole could show someone who has left, an incognito conversation, or what was deleted.
addEventListener("pagehide", ({ persisted }) => persisted && (document.documentElement.hidden = true));
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
