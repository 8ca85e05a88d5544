/** The headline, and the lists of what learners share. */
import { bar } from "../charts/bars.js";
import { counted } from "../counted.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";

/** @typedef {import("./types.js").ClassView} ClassView */
/** @typedef {import("./types.js").PatternKind} PatternKind */

/** @type {Record<PatternKind, string>} */
const EMPTY = {
  misconceptions: "No misconception was recognised in three or more learners.",
  concepts: "No concept came up for three or more learners.",
  mistakes: "No kind of mistake was shared by three or more learners.",
  failing_tests: "No test failed for three or more learners.",
  not_covered: "No gap was met by three or more learners.",
};
const UNRECOGNISED =
  "Meno recognised nothing that three learners were stuck on in this week. It knows only common misconceptions: to have another counted, add it to an assignment’s common mistakes.";
const NO_MATERIALS = "This course has no materials yet. Once it has, the gaps in them show here.";

/** @param {ClassView} view @returns {{text: string, advice: string | null}} */
function headlineOf({ headline, learners, active, least_learners }) {
  if (headline) return headline;
  if (learners < least_learners) {
    return { text: "Too few learners to show patterns", advice: "So that nobody can be singled out, a pattern needs three learners. Share the join link with the rest of the class." };
  }
  if (!active) return { text: "Too little activity to show patterns", advice: "Fewer than three learners asked a question or worked on an assignment in this week." };
  return { text: "Nothing stands out", advice: UNRECOGNISED };
}

/** @param {import("./types.js").Pattern} pattern @param {PatternKind} kind @param {number} full */
function row({ title, detail, advice, learners, stuck, week_before }, kind, full) {
  const copy = fromTemplate("pattern");
  const isConcept = kind === "concepts";
  copy.title.textContent = title;
  copy.detail.textContent = isConcept ? `Came up for ${counted(learners, "learner")}` : detail;
  copy.value.textContent = isConcept ? `${stuck ?? "Under 3"} stuck` : counted(learners, "learner");
  copy.before.textContent = week_before ? `${week_before} the week before` : "";
  Object.assign(copy.advice, { textContent: advice, hidden: !advice });
  copy.root.append(bar(isConcept ? (stuck ?? 0) : learners, full));
  return copy.root;
}

/** @param {ClassView} view */
export function showPatterns(view) {
  const parts = partsOf(byId("headline"));
  const { text, advice } = headlineOf(view);
  const everyone = counted(view.learners, "learner");
  parts.active.textContent = view.active ? `${view.active} of ${everyone} active` : `${everyone} in the course`;
  parts.text.textContent = text;
  parts.advice.textContent = advice;
  byId("patterns").hidden = !view.active;
  for (const kind of /** @type {PatternKind[]} */ (Object.keys(EMPTY))) {
    const list = textElement("ul", "", "chart-bars");
    list.append(...view[kind].map((pattern) => row(pattern, kind, view.active ?? view.learners)));
    const empty = kind === "not_covered" && !view.has_materials ? NO_MATERIALS : EMPTY[kind];
    partsOf(byId(kind)).chart.replaceChildren(view[kind].length ? list : textElement("p", empty, "chart-empty"));
  }
}
