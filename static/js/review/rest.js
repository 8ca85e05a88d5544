/** What the review page says when no card is due. */
import { byId, partsOf } from "../dom.js";
import { fromNow } from "./when.js";

const HOW_CARDS_COME = "Solve a problem with the tutor, or mark an answer helpful, and it can come back here as a card the next day.";

/** @param {number} reviewed in this sitting @param {string | null} nextDue @returns {HTMLElement} its heading */
export function showRest(reviewed, nextDue) {
  const { title, text } = partsOf(byId("rest"));
  const done = reviewed ? `You reviewed ${reviewed === 1 ? "1 card" : `${reviewed} cards`}. ` : "";
  title.textContent = reviewed ? "All done for now" : "Nothing to review";
  text.textContent = done + (nextDue ? `Your next card is due ${fromNow(nextDue)}.` : HOW_CARDS_COME);
  byId("rest").hidden = false;
  return title;
}
