/** Under a reply: that its error has come back, and its rung on the strict tutor's ladder. */
import { showDate } from "../dates.js";
import { fromTemplate } from "../dom.js";
import { exchangeAddress, linkToChat } from "../navigation.js";

/**
 * @typedef {object} Reminder
 * @property {string} mistake
 * @property {number} times earlier problems with this error
 * @property {boolean} solved whether the exchange is where it was solved, or only where it was last met
 * @property {string} exchange_id
 * @property {string | null} conversation_id
 * @property {string} created_at
 */

export const STUCK = "I'm stuck";
const RUNGS = ["A guiding question", "The concept", "Where the fault is", "The steps in words"];

/** @param {Reminder} reminder @returns {HTMLElement} */
export function reminderNote({ mistake, times, solved, exchange_id, conversation_id, created_at }) {
  const note = fromTemplate("reminder-template");
  note.title.textContent = `${mistake} has come back.`;
  note.times.textContent = `You met it ${["once", "twice"][times - 1] ?? `${times} times`} before.`;
  note.where.textContent = solved ? "See how you solved it" : "See where you last met it";
  showDate(note.time, created_at);
  const address = exchangeAddress(exchange_id, conversation_id);
  if (conversation_id) linkToChat(note.link, address);
  else note.link.href = address;
  return note.root;
}

/** @param {number} level from 1 @param {() => void} onStuck @returns {HTMLElement} */
export function rungNote(level, onStuck) {
  const note = fromTemplate("rung-template");
  note.level.textContent = `Hint ${level} of ${RUNGS.length}:`;
  note.name.textContent = RUNGS[level - 1];
  for (const step of [...note.ladder.children].slice(0, level)) step.className = "reached";
  note.stuck.addEventListener("click", onStuck);
  return note.root;
}
