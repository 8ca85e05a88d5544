/** A row that leads to something to do, in today's list or among all exercises. */
import { byId, fromTemplate } from "../dom.js";

/** @type {Record<string, string>} */
const STATES = { done: "Done:", solved: "Solved:", open: "Begun:", given_up: "Solution seen:" };

/** @param {string} filter the id of its list @param {string} value @returns {string} */
export function labelOf(filter, value) {
  /** @type {HTMLOptionElement[]} */
  const options = [...byId(filter).options];
  return options.find((option) => option.value === value)?.text ?? value;
}

/** @param {string} id */
export const exerciseAddress = (id) => `/?${new URLSearchParams({ exercise: id })}`;

/** @param {{address: string, title: string, facts: string[], state: string, reason?: string}} shown */
export function row({ address, title, facts, state, reason = "" }) {
  const parts = fromTemplate("step-template");
  parts.link.href = address;
  parts.link.dataset.state = state;
  parts.state.textContent = STATES[state] ?? "";
  parts.title.textContent = title;
  parts.facts.textContent = facts.filter(Boolean).join(" · ");
  parts.reason.textContent = reason;
  return parts;
}
