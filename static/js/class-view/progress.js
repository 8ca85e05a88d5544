/** Each assignment's progress, and each learner's status. */
import { drawShares } from "../charts/shares.js";
import { showDate } from "../dates.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";

const STATUSES = { not_started: "Not started", started: "Started", solved: "Solved", solved_late: "Solved late" };

/** @param {import("./types.js").Progress} work */
function card(work) {
  const copy = fromTemplate("assignment-progress");
  copy.title.textContent = work.title;
  copy.due.hidden = !work.due_at;
  if (work.due_at) showDate(copy.time, work.due_at);
  drawShares(copy.chart, [
    { label: "solved", value: work.solved, tone: "full" },
    ...(work.solved_late ? [{ label: "solved late", value: work.solved_late, tone: /** @type {const} */ ("half") }] : []),
    { label: "started", value: work.started, tone: "caution" },
    { label: "not started", value: work.not_started, tone: "none" },
  ]);
  const trouble = [
    ...work.misconceptions.slice(0, 2).map(({ title, learners }) => `${learners} showed “${title}”`),
    ...work.failing_tests.slice(0, 2).map(({ title, learners }) => `${learners} failed ${title}`),
  ];
  copy.trouble.append(...trouble.map((line) => textElement("li", line)));
  copy.trouble.hidden = !trouble.length;
  return copy.root;
}

/** @param {string} text @param {"row" | "col"} scope */
const heading = (text, scope) => Object.assign(textElement("th", text), { scope, dir: "auto" });

/** @param {import("./types.js").ClassView} view */
export function showProgress({ assignments, roster }) {
  const parts = partsOf(byId("progress"));
  parts.empty.hidden = assignments.length > 0;
  parts.roster.hidden = !assignments.length;
  parts.list.replaceChildren(...assignments.map(card));

  /** @type {HTMLTableElement} */
  const table = parts.table;
  table.replaceChildren();
  const titles = ["Learner", ...assignments.map(({ title }) => title)];
  table.createTHead().insertRow().append(...titles.map((title) => heading(title, "col")));
  const body = table.createTBody();
  for (const learner of roster) {
    const row = body.insertRow();
    row.append(heading(learner.name, "row"));
    for (const { id } of assignments) {
      const cell = row.insertCell();
      cell.dataset.status = learner.assignments[id];
      cell.textContent = STATUSES[learner.assignments[id]];
    }
  }
}
