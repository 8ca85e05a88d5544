/** How many cards are due, kept up to date for the review page, the sidebar and the chat's welcome. */
import { getJson } from "../api.js";
import { currentLearner, identified } from "../identity.js";
import { onSignal } from "../signals.js";

// A card goes with its problem.
const CHANGES_CARDS = /^(cards\/(?![^/]+\/feedback$)|import|problems\/|memories\/(?!search$)|conversations\/)/;

/** @type {((count: number) => void)[]} */
const listeners = [];
let count = 0;
let asked = 0;

async function refresh() {
  const turn = ++asked;
  // The count is a courtesy: after a failure it stays as it was.
  const answer = currentLearner() ? await getJson("cards?limit=0").catch(() => null) : { due: 0 };
  if (answer && turn === asked) reportDueCount(answer.due);
}

/** For whoever has just been told the count. It outdates any answer that is on its way. @param {number} due */
export function reportDueCount(due) {
  asked += 1;
  count = due;
  for (const listener of listeners) listener(count);
}

/** @param {(count: number) => void} listener is called now, and whenever the count may have changed */
export function watchDueCount(listener) {
  listeners.push(listener);
  listener(count);
}

identified.then(() => {
  refresh();
  onSignal("learner", refresh);
  onSignal("wrote", (path) => CHANGES_CARDS.test(path) && refresh());
  // A tab left open overnight has new cards in the morning.
  document.addEventListener("visibilitychange", () => document.hidden || refresh());
});
