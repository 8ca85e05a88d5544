/**
 * An exercise, a rematch or an assignment, as `GET /api/exercises/<id>` gives it.
 *
 * @typedef {object} Attempt
 * @property {"open" | "solved" | "given_up"} outcome
 * @property {number} failures
 * @property {number} hints
 * @property {string} answer
 * @property {import("../checks/types.js").Run | null} run
 * @property {string | null} conversation_id
 *
 * @typedef {object} Exercise
 * @property {string} id
 * @property {"write" | "fix" | "predict" | "order" | "rematch"} kind
 * @property {string} title
 * @property {import("../runner/languages.js").Language} language
 * @property {string[]} concept_titles
 * @property {string} story_html
 * @property {string} starter
 * @property {string} starter_html
 * @property {Record<string, string>} files
 * @property {import("../checks/types.js").Program | null} program null if the answer is a prediction
 * @property {import("../checks/types.js").Run | null} failure how the starter of a rematch failed
 * @property {Attempt | null} attempt
 * @property {string | null} reference_html
 * @property {string | null} explanation_html
 * @property {string} [course_id] only an assignment has this, and the next
 * @property {string | null} [due_at]
 *
 * @typedef {{name: string, hint: string}} Misconception
 */

/** Whether it has been solved or given up. @param {Exercise} exercise */
export const isOver = ({ attempt }) => Boolean(attempt && attempt.outcome !== "open");
