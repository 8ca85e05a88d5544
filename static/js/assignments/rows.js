/** How an assignment is named in a list: its due date in the viewer's time zone, and how it stands. */
import { textElement } from "../dom.js";
import { LABELS } from "../runner/languages.js";

/** @typedef {import("./types.js").Listed} Listed */

export const STATUSES = { not_started: "Not begun", started: "Begun", solved: "Solved", solved_late: "Solved late" };
const STATES = { draft: "Draft", withdrawn: "Withdrawn" };

/** @param {string | null | undefined} dueAt @returns {string} such as "Due Fri, 8 Jan, 17:00 CET" */
export function dueWords(dueAt) {
  if (!dueAt) return "No due date";
  const [due, now] = [new Date(dueAt), new Date()];
  const year = due.getFullYear() === now.getFullYear() ? undefined : "numeric";
  const when = due.toLocaleString(undefined, {
    weekday: "short",
    day: "numeric",
    month: "short",
    year,
    hour: "numeric",
    minute: "2-digit",
    timeZoneName: "short",
  });
  return `${due < now ? "Was due" : "Due"} ${when}`;
}

/** @param {Listed} assignment */
export const addressOf = ({ course_id, exercise_id }) => `/?${new URLSearchParams({ course: course_id, exercise: exercise_id })}`;

/** @param {Listed} assignment @param {boolean} [teaches] then it tells the assignment's state, and not one's own work */
export function assignmentRow(assignment, teaches = false) {
  const { id, course_id, title, language, state, due_at, open, status } = assignment;
  const href = teaches ? `/courses/${course_id}/assignments#edit-${id}` : addressOf(assignment);
  const heading = document.createElement("p");
  heading.append(Object.assign(textElement("a", title), { href, dir: "auto" }));
  if (state !== "published") heading.append(" ", textElement("span", STATES[state], "badge"));
  const standing = teaches ? open && "Open" : STATUSES[status];
  const text = textElement("div", "", "row-text");
  text.append(heading, textElement("p", [standing, dueWords(due_at), LABELS[language]].filter(Boolean).join(" · "), "hint"));
  const row = textElement("li", "", "row");
  row.append(text);
  return row;
}
