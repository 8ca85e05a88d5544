/**
 * What the API sends about courses.
 *
 * @typedef {object} Course
 * @property {string} id
 * @property {string} title
 * @property {"instructor" | "learner"} role
 * @property {string | null} language
 * @property {boolean} strict_only
 * @property {boolean} guests
 * @property {number | null} daily_questions null means no limit
 * @property {number | null} questions_left
 * @property {string | null} archived_at
 * @property {string} [join_code] for instructors only, as are the next two
 * @property {string} [instructions]
 * @property {string[]} [avoid]
 */
export {};
