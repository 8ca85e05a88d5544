/**
 * Questions that were given back because no reply arrived. The server may have stored one all the same,
 * and sending it again, in the same words or in others, must still leave one exchange.
 */
import { getJson, Problem, send } from "../api.js";
import { cutOffQuestions } from "../drafts.js";
import { includes } from "./message.js";
import { keepWithDrafts } from "./pictures.js";
import { stopOnServer } from "./turn.js";

/** @typedef {import("../types.js").Question} CutOff */

/**
 * How a message follows the failure: by its Retry button, straight after it, or after the learner has been
 * elsewhere and may have seen what was stored.
 * @typedef {"retry" | "next" | "later"} Sequel
 */

/** For when web storage is blocked. @type {Map<string | null, CutOff | null>} */
const inMemory = new Map();

export const cutOff = {
  /** @param {string | null} conversation @returns {CutOff | null} */
  get: (conversation) => cutOffQuestions.get(conversation) ?? inMemory.get(conversation) ?? null,

  /** @param {string | null} conversation @param {CutOff | null} cut */
  set(conversation, cut) {
    cutOffQuestions.set(conversation, cut);
    inMemory.set(conversation, cutOffQuestions.get(conversation) ? null : cut);
    keepWithDrafts();
  },
};

/**
 * Whether it is the same request again, which the server answers and stores only once.
 * @param {CutOff} cut @param {Omit<import("../types.js").Question, "request_id">} fields
 */
export const isRepeatedBy = (cut, fields) =>
  JSON.stringify(cut) === JSON.stringify({ ...fields, request_id: cut.request_id });

/** Whether a message is the question that was given back, perhaps added to. @param {CutOff} cut @param {string} message */
export const isCarriedOnBy = (cut, message) => includes(message, cut.message);

/**
 * Delete what the server stored of a question that `message` now stands for. An exchange stays if the
 * conversation has gone on from it, or if the learner has moved on to another question.
 * @param {CutOff} cut @param {string} message @param {Sequel} sequel
 * @returns {Promise<boolean>} whether an exchange stays
 */
export async function makeWay(cut, message, sequel) {
  const { request_id } = cut;
  await stopOnServer(request_id);
  try {
    const stored = await latest({ request_id });
    if (!stored) return false;
    const standsForIt = isCarriedOnBy(cut, message) || sequel === "retry" || (sequel === "next" && stored.stopped);
    if (!standsForIt) return true;
    if ((await latest({ conversation_id: stored.conversation_id }))?.id !== stored.id) return true;
    await send("DELETE", `memories/${encodeURIComponent(stored.id)}`);
  } catch (error) {
    if (!(error instanceof Problem && error.isGone)) throw error;
  }
  return false;
}

/**
 * @param {Record<string, string>} filters
 * @returns {Promise<{id: string, conversation_id: string, stopped: boolean} | undefined>}
 */
async function latest(filters) {
  const { results } = await getJson(`memories?${new URLSearchParams({ ...filters, limit: "1" })}`);
  return results[0];
}
