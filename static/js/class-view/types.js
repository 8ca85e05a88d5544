/**
 * What `GET /api/courses/<id>/insights` sends. A null count stands for fewer than three learners.
 *
 * @typedef {{title: string, detail: string | null, advice: string | null, learners: number, stuck: number | null, week_before: number | null}} Pattern
 * @typedef {{start: string, end: string, learners: number | null, questions: number | null}} Activity
 * @typedef {"not_started" | "started" | "solved" | "solved_late"} Status
 * @typedef {Record<Status, number> & {id: string, title: string, due_at: string | null, misconceptions: Pattern[], failing_tests: Pattern[]}} Progress
 * @typedef {"misconceptions" | "concepts" | "mistakes" | "failing_tests" | "not_covered"} PatternKind
 *
 * @typedef {object} Figures
 * @property {number} week how many weeks ago
 * @property {{text: string, advice: string | null} | null} headline
 * @property {number} learners
 * @property {number | null} active
 * @property {number} least_learners
 * @property {boolean} has_materials
 * @property {Activity[]} days
 * @property {Activity[]} weeks
 * @property {Progress[]} assignments
 * @property {{name: string, assignments: Record<string, Status>}[]} roster
 *
 * @typedef {Figures & Record<PatternKind, Pattern[]>} ClassView
 */
export {};
