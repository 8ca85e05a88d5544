/** Unsent messages, one for each conversation. Null stands for the conversation not yet begun. */
import { learnerStore } from "./identity.js";

/** @param {string | null} conversation */
const keyOf = (conversation, kind = "draft") => (conversation ? `${kind}.${conversation}` : kind);

export const drafts = {
  /** @param {string | null} conversation @returns {string} */
  get: (conversation) => learnerStore.get(keyOf(conversation)) ?? "",

  /** @param {string | null} conversation @param {string} text */
  set: (conversation, text) => learnerStore.set(keyOf(conversation), text || null),

  /** Drop all that is kept for a deleted conversation. @param {string} conversation */
  discard(conversation) {
    for (const kind of ["draft", "edits", "cut-off"]) learnerStore.set(keyOf(conversation, kind), null);
  },
};

/**
 * A question's new wording. A replacement gets another id but keeps the time, by which it is then found.
 * @typedef {{id: string, createdAt: string, message: string}} Edit
 */

export const edits = {
  /** @param {string} conversation @returns {Edit[]} */
  get: (conversation) => learnerStore.get(keyOf(conversation, "edits")) ?? [],

  /** @param {string} conversation @param {string} id of the exchange @param {Edit | null} edit */
  set(conversation, id, edit) {
    const kept = [...edits.get(conversation).filter((other) => other.id !== id), ...(edit ? [edit] : [])];
    learnerStore.set(keyOf(conversation, "edits"), kept.length ? kept : null);
  },
};

export const cutOffQuestions = {
  /** @param {string | null} conversation @returns {import("./chat/cut-off.js").CutOff | null} */
  get: (conversation) => learnerStore.get(keyOf(conversation, "cut-off")),

  /** @param {string | null} conversation @param {import("./chat/cut-off.js").CutOff | null} cut */
  set: (conversation, cut) => learnerStore.set(keyOf(conversation, "cut-off"), cut),
};
