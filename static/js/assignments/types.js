/**
 * What the API sends about assignments. docs/assignments.md describes the fields.
 *
 * @typedef {object} Listed
 * @property {string} id
 * @property {string} exercise_id
 * @property {string} course_id
 * @property {string} [course_title]
 * @property {string} title
 * @property {import("../runner/languages.js").Language} language
 * @property {"draft" | "published" | "withdrawn"} state
 * @property {string | null} due_at
 * @property {boolean} open
 * @property {"not_started" | "started" | "solved" | "solved_late"} status
 *
 * @typedef {"gives" | "prints" | "raises"} Expects
 * @typedef {{before: string, input: string[], call: string} & Partial<Record<Expects, string | null>>} Test
 * @typedef {{misconception: string, hint: string, answer: string, test: number | null, got: string | null}} Mistake
 *
 * @typedef {object} Written an assignment as its instructors have it
 * @property {string} title
 * @property {import("../runner/languages.js").Language} language
 * @property {string} kind
 * @property {string} level
 * @property {string[]} concepts
 * @property {string} story
 * @property {string} starter
 * @property {string} reference
 * @property {string} explanation
 * @property {Test[]} tests
 * @property {Mistake[]} wrong
 * @property {Record<string, string>} files
 * @property {string | null} due_at
 *
 * @typedef {Written & {id: string, state: Listed["state"], revision: number}} Saved
 * @typedef {{tone: "good" | "doubt" | "bad" | "plain", text: string}} Finding
 */
export {};
