/** The review page: the cards that are due, one at a time. */
import { getJson, Problem, send } from "../api.js";
import { attempt, CHANGED_ELSEWHERE, explainMissing } from "../attempt.js";
import { confirmAction } from "../dialog.js";
import { byId } from "../dom.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";
import { toast } from "../toast.js";
import { CardView } from "./card-view.js";
import { reportDueCount, watchDueCount } from "./due-count.js";
import { showRest } from "./rest.js";
import { fromNow } from "./when.js";

/** @typedef {import("./card-view.js").Card} Card */

const view = new CardView({ onRate: oneAtATime(rate), onReword: oneAtATime(reword), onDrop: oneAtATime(drop) });
let reviewed = 0;
let busy = false;

/** @param {Card} card */
const pathOf = (card) => `cards/${encodeURIComponent(card.id)}`;

/** @param {(...given: any[]) => Promise<unknown>} action is skipped while another is under way */
function oneAtATime(action) {
  return async (/** @type {any[]} */ ...given) => {
    if (busy) return;
    busy = true;
    await action(...given).finally(() => (busy = false));
  };
}

/** The server is asked for each card, since another tab may have dealt with the next one. */
async function showNext({ focus = true } = {}) {
  byId("failure").hidden = true;
  try {
    const { due, cards, next_due, feedback } = await getJson("cards?limit=1").catch(noCardsForAVisitor);
    reportDueCount(due);
    view.root.hidden = !cards.length;
    if (cards.length) view.show(cards[0], feedback);
    const shown = cards.length ? view : showRest(reviewed, next_due);
    if (focus) shown.focus();
    byId("main").scrollTop = 0;
  } catch (error) {
    view.root.hidden = true;
    showFailure("failure", error, () => showNext());
  }
  byId("loading").hidden = true;
}

/** Looking is no reason to make someone a guest. @param {unknown} error */
function noCardsForAVisitor(error) {
  if (error instanceof Problem && error.status === 401) return { due: 0, cards: [], next_due: null };
  throw error;
}

/** @param {Card} card @param {string} rating @param {string} answer */
async function rate(card, rating, answer) {
  try {
    const { due } = await send("POST", `${pathOf(card)}/review`, { rating, answer });
    reviewed += 1;
    byId("outcome").textContent = `Rated “${rating}”. That card comes back ${fromNow(due)}.`;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    toast(`Not rated. ${error.status === 404 ? CHANGED_ELSEWHERE : error.message}`);
    // Unless it was rated or dropped elsewhere, the card stays, and the answer with it.
    if (![404, 409].includes(error.status)) return;
    byId("outcome").textContent = "";
  }
  await showNext();
}

/** @param {Card} card @param {object} changes */
async function reword(card, changes) {
  const saving = send("PATCH", pathOf(card), changes).then((saved) => view.showReworded(saved), explainMissing);
  if (await attempt("Not saved", saving)) toast("Card saved.");
}

/** @param {Card} card */
async function drop(card) {
  const text = "It will not come up again, and your own wording of it and your written answers are deleted. The conversation that it came from stays.";
  if (!(await confirmAction({ title: "Drop this card?", text, action: "Drop the card", danger: true }))) return;
  try {
    await send("DELETE", pathOf(card)).catch(explainMissing);
    byId("outcome").textContent = "Card dropped.";
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    toast(`Not dropped. ${error.message}`);
    if (error.status !== 404) return;
    byId("outcome").textContent = "";
  }
  await showNext();
}

reloadForAnotherLearner();
watchDueCount((count) => view.showLeft(count));
showNext({ focus: false });
