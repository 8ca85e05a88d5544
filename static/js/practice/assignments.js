/** The assignments of the learner's courses. With none, the page shows nothing of them. */
import { addressOf, dueWords, STATUSES } from "../assignments/rows.js";
import { byId, partsOf } from "../dom.js";
import { row } from "./rows.js";

/** @typedef {import("../assignments/types.js").Listed} Listed */

const MARKS = { not_started: "new", started: "open", solved: "solved", solved_late: "solved" };

/** @param {Listed} assignment */
function rowOf(assignment) {
  const { title, course_title = "", status, due_at } = assignment;
  const facts = status === "solved_late" ? [STATUSES[status]] : [];
  return row({ address: addressOf(assignment), title, facts, state: MARKS[status], reason: `${course_title} · ${dueWords(due_at)}` }).root;
}

/** Those that are open and unsolved are in view, and the rest are folded away. @param {Listed[]} assignments */
export function showAssignments(assignments) {
  const { current, earlier, others, count } = partsOf(byId("assigned"));
  const toDo = assignments.filter(({ open, status }) => open && MARKS[status] !== "solved");
  const rest = assignments.filter((assignment) => !toDo.includes(assignment));
  byId("assigned").hidden = !assignments.length;
  current.replaceChildren(...toDo.map(rowOf));
  current.hidden = !toDo.length;
  others.replaceChildren(...rest.map(rowOf));
  earlier.hidden = !rest.length;
  count.textContent = String(rest.length);
}
