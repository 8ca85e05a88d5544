/** What every page that shows a problem shares. */
import { send } from "./api.js";
import { explainMissing } from "./attempt.js";
import { textElement } from "./dom.js";
import { directed } from "./plain-text.js";

/**
 * @typedef {{id: string, title: string, outcome: "open" | "solved"}} Heading
 *
 * @typedef {object} Summary
 * @property {string | null} conversation_id where it was last worked on
 * @property {string} agent_type
 * @property {string} language
 * @property {string} updated_at
 * @property {number} turns
 * @property {string} task
 * @property {string} cause
 * @property {string} fix
 * @property {string | null} fix_id
 * @property {string[]} concepts
 * @property {string | null} mistake
 * @property {string[]} to_do
 * @property {string[]} remarks what the learner said in passing
 * @property {boolean} by_model
 * @property {string[]} corrected the fields that the learner wrote
 *
 * @typedef {Heading & Summary} Problem
 */

export const OUTCOMES = { open: "Open", solved: "Solved" };

/** @param {string} id */
export const problemPath = (id) => `problems/${encodeURIComponent(id)}`;

/** @param {string} id */
export const problemAddress = (id) => `/memory?${new URLSearchParams({ problem: id })}`;

/** @param {string} id @param {Partial<Problem>} changes @returns {Promise<Problem>} */
export const correctProblem = (id, changes) => send("PATCH", problemPath(id), changes).catch(explainMissing);

/** @param {Heading} problem @returns {Promise<Problem>} */
export const toggleOutcome = ({ id, outcome }) =>
  correctProblem(id, { outcome: outcome === "solved" ? "open" : "solved" });

/** @param {Heading} problem */
export const toggleLabel = ({ outcome }) => (outcome === "solved" ? "Mark as open" : "Mark as solved");

/** @param {HTMLElement} badge @param {Heading} problem */
export function showOutcome(badge, { outcome }) {
  badge.dataset.outcome = outcome;
  badge.textContent = OUTCOMES[outcome];
}

/** @param {string} text @returns {(Node | string)[]} with what stands between backticks set as code */
export const withCode = (text) =>
  text.split(/`([^`\n]+)`/).flatMap((part, index) => (index % 2 ? [textElement("code", part)] : directed(part)));

/** @param {string} text @returns {HTMLElement} an item of a list of things to do or to know */
export function lineItem(text) {
  const item = document.createElement("li");
  item.dir = "auto";
  item.append(...withCode(text));
  return item;
}
