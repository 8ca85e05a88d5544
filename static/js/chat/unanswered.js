/** The last question sent from this tab, kept across reloads until it is known to be stored, or is given back. */
import { learnerTabStore } from "../identity.js";
import { keepWithDrafts } from "./pictures.js";

/**
 * @typedef {object} Unanswered
 * @property {import("../types.js").Question} question
 * @property {string | null} conversationId where the exchange is, if it was stored
 */

/** Undefined until it is first needed, by when it is known whose it is. @type {Unanswered | null | undefined} */
let current;

/** @returns {Unanswered | null} */
const get = () => (current === undefined ? (current = learnerTabStore.get("unanswered")) : current);

/** @param {Unanswered | null} value */
function keep(value) {
  current = value;
  learnerTabStore.set("unanswered", value);
  keepWithDrafts();
}

// crypto.randomUUID is missing on plain HTTP.
export function newRequestId() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export const unanswered = {
  get,
  clear: () => keep(null),

  /** @param {Partial<Unanswered>} changes */
  update: (changes) => keep(current && { ...current, ...changes }),

  /** @param {import("../types.js").Question} question */
  begin: (question) => keep({ question, conversationId: question.conversation_id ?? null }),
};
