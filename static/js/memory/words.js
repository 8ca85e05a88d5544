/** The API's terms as a learner reads them. */
import { counted } from "../counted.js";
import { byId } from "../dom.js";

/**
 * @typedef {object} Traits
 * @property {string | null} conversation_id
 * @property {string | null} [problem_id]
 * @property {string | null} [problem_title]
 * @property {string} tier
 * @property {string} kind
 * @property {string} mood
 * @property {number} importance
 * @property {number} current_importance
 * @property {number} recall_count
 * @property {boolean} pinned
 * @property {string[]} tags
 * @property {string[]} topics
 * @property {number} [similarity] in results only
 * @property {string[]} [reasons] in results only
 *
 * @typedef {import("../types.js").Memory & Traits} Memory
 */

/** @type {Record<string, {name: string, meaning: string}>} */
export const TIERS = {
  conversation: { name: "In conversation", meaning: "One of your last turns, which the tutor sees as you go on talking." },
  short_term: { name: "Short-term", meaning: "Short-term memories are your latest 50 exchanges." },
  long_term: { name: "Long-term", meaning: "Long-term memories are pinned, important or often recalled, and are spared when old ones are tidied away." },
  archive: { name: "Archive", meaning: "Archived memories are older, and are still recalled when they help." },
};

const REASONS = new Map([
  ["meaning", "close in meaning"],
  ["words", "shares your words"],
  ["name", "shares a rare name"],
  ["time", "from the time you named"],
  ["helpful", "you found it helpful"],
]);

const LANGUAGES = new Map(JSON.parse(byId("vocabulary").dataset.languages));

/** @param {string} id @returns {string} */
export const languageName = (id) => LANGUAGES.get(id) ?? id;

/** @param {string} term such as `small_talk` */
export const plain = (term) => term.charAt(0).toUpperCase() + term.slice(1).replaceAll("_", " ");

const CONCEPTS = new Map(JSON.parse(byId("vocabulary").dataset.concepts));

/** @param {string} id of a concept, which an import may have made up @returns {string} */
export const conceptName = (id) => CONCEPTS.get(id) ?? plain(id).replaceAll("-", " ");

export { counted };

/** @param {number} count */
export const memories = (count) => counted(count, "memory", "memories");

/** @param {number} importance */
export const rounded = (importance) => importance.toLocaleString(undefined, { maximumFractionDigits: 1 });

/** @param {Memory} result */
export function whyItMatched({ similarity = 0, reasons = [] }) {
  const why = reasons.map((reason) => REASONS.get(reason) ?? reason).join(", ");
  return `${Math.round(Math.max(0, similarity) * 100)}% similar${why && `: ${why}`}`;
}
