/**
 * What the API sends about courses.
 *
 * @typedef {"instructor" | "learner"} Role
 *
 * @typedef {object} Course
 * @property {string} id
 * @property {string} title
 * @property {Role} role
 * @property {string} name the reader's own, on the roster
 * @property {string[]} instructors
 * @property {number} learners
 * @property {string | null} language
 * @property {string[]} avoid
 * @property {boolean} strict_only
 * @property {boolean} guests
 * @property {number | null} daily_questions null means no limit
 * @property {number | null} questions_left
 * @property {string} renews_at
 * @property {string | null} archived_at
 * @property {string} [join_code] for instructors only, as is the next
 * @property {string} [instructions]
 *
 * @typedef {Pick<Course, "title" | "instructors" | "strict_only" | "daily_questions" | "guests">} Described
 * @typedef {Described & {archived: boolean, removed: boolean, role: Role | null, id: string | null}} Preview
 * @typedef {{id: string, name: string, role: Role, guest: boolean, joined_at: string, you: boolean}} Member
 */
export {};
