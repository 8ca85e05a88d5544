/** How the pages speak of a course. */
import { counted } from "../counted.js";

/** @typedef {import("./types.js").Course} Course */

const INSTRUCTORS_NAMED = 4;

/** @param {{instructors: string[]}} course @returns {string} empty if it has none left */
export function taughtBy({ instructors }) {
  const unnamed = instructors.length - INSTRUCTORS_NAMED;
  const names = unnamed > 0 ? [...instructors.slice(0, INSTRUCTORS_NAMED), counted(unnamed, "other")] : instructors;
  return names.length ? `Taught by ${new Intl.ListFormat("en-GB").format(names)}` : "";
}

/** @param {Pick<Course, "strict_only" | "daily_questions">} course @returns {string[]} */
export function rulesOf({ strict_only, daily_questions }) {
  return [strict_only ? "Hints only" : "", daily_questions ? `${counted(daily_questions, "question")} a day` : ""].filter(Boolean);
}

/** @param {Course} course @returns {string} empty if it has no budget */
export function budgetLeft({ daily_questions, questions_left }) {
  return daily_questions === null ? "" : `${questions_left} of ${counted(daily_questions, "question")} left today`;
}

/** In the reader's own time. @param {Course} course */
export function budgetRenewal({ renews_at }) {
  return `The count starts again at ${new Date(renews_at).toLocaleTimeString(undefined, { timeStyle: "short" })}.`;
}
