/** Unsent messages, one for each conversation. Null stands for the conversation not yet begun. */
import { learnerStore } from "./identity.js";

/** @param {string | null} conversation */
const keyOf = (conversation) => (conversation ? `draft.${conversation}` : "draft");

export const drafts = {
  /** @param {string | null} conversation @returns {string} */
  get: (conversation) => learnerStore.get(keyOf(conversation)) ?? "",

  /** @param {string | null} conversation @param {string} text */
  set: (conversation, text) => learnerStore.set(keyOf(conversation), text || null),
};
