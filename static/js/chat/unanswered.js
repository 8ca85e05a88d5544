/** The last question sent from this tab, kept across reloads until its exchange is known to be stored. */
import { learnerTabStore } from "../identity.js";

/**
 * @typedef {object} Unanswered
 * @property {import("../types.js").Question} question
 * @property {boolean} inFlight false once the text is back in the message box
 * @property {string | null} conversationId where the exchange is, if it was stored
 * @property {string | null} follows the id of the exchange before it
 */

/** Undefined until it is first needed, by when it is known whose it is. @type {Unanswered | null | undefined} */
let current;

/** @returns {Unanswered | null} */
const get = () => (current === undefined ? (current = learnerTabStore.get("unanswered")) : current);

/** @param {Unanswered | null} value */
function keep(value) {
  current = value;
  learnerTabStore.set("unanswered", value);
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

  /**
   * The same question again gets the same request id, so that the server does not store it twice.
   * @param {Omit<import("../types.js").Question, "request_id">} fields
   * @param {string | null} follows
   */
  begin(fields, follows) {
    const { request_id: previousId = "", ...previous } = get()?.question ?? {};
    const isRetry = JSON.stringify(previous) === JSON.stringify(fields);
    const question = { ...fields, request_id: isRetry ? previousId : newRequestId() };
    keep({ question, inFlight: true, conversationId: fields.conversation_id ?? null, follows });
    return question;
  },
};
