/** The form that corrects a problem's summary. */
import { clearFaults, FieldFault, onSubmit } from "../account/forms.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { correctProblem } from "../problems.js";
import { conceptName } from "./words.js";

/** @typedef {import("../problems.js").Problem} Problem */

const TEXTS = /** @type {const} */ (["title", "task", "cause", "fix", "mistake"]);
const LISTS = /** @type {const} */ (["to_do", "remarks"]);
const MOST_LINES = 20;
const LINE_CHARS = 200;

const form = byId("problem-editor");
const parts = partsOf(form);
const picker = byId("correct-concept");
/** @type {{id: string, before: Record<string, unknown>, onClose: (changed: boolean) => unknown}} */
let editing;
/** @type {string[]} */
let concepts = [];

/** @param {Problem} problem @param {(changed: boolean) => unknown} onClose */
export function editProblem(problem, onClose) {
  for (const name of TEXTS) form.elements[name].value = problem[name] ?? "";
  for (const name of LISTS) form.elements[name].value = problem[name].join("\n");
  showConcepts(problem.concepts);
  editing = { id: problem.id, before: written(), onClose };
  clearFaults(form);
  form.hidden = false;
  form.elements.title.focus();
}

/** @param {string} name */
function linesIn(name) {
  /** @type {string[]} */
  const lines = form.elements[name].value.split("\n");
  return lines.map((line) => line.trim()).filter(Boolean);
}

function written() {
  const texts = Object.fromEntries(TEXTS.map((name) => [name, form.elements[name].value]));
  return { ...texts, concepts, to_do: linesIn("to_do"), remarks: linesIn("remarks") };
}

/** @param {string[]} chosen */
function showConcepts(chosen) {
  concepts = chosen;
  parts.concepts.replaceChildren(...chosen.map(conceptChip));
}

/** @param {string} concept */
function conceptChip(concept) {
  const chip = fromTemplate("tag-template");
  chip.text.textContent = conceptName(concept);
  chip.remove.ariaLabel = `Remove the concept ${conceptName(concept)}`;
  chip.remove.addEventListener("click", () => {
    showConcepts(concepts.filter((other) => other !== concept));
    picker.focus();
  });
  return chip.root;
}

parts.add.addEventListener("click", () => {
  if (picker.value) showConcepts([...new Set([...concepts, picker.value])]);
  picker.value = "";
});
parts.cancel.addEventListener("click", () => editing.onClose(false));
onSubmit(form, async () => {
  // One that is picked is meant, whether or not Add was pressed.
  parts.add.click();
  const { id, before, onClose } = editing;
  const now = written();
  for (const name of LISTS) {
    if (now[name].length > MOST_LINES || now[name].some((line) => [...line].length > LINE_CHARS)) {
      throw new FieldFault(name, `At most ${MOST_LINES} lines, of ${LINE_CHARS} characters each.`);
    }
  }
  // A part that was left alone goes on following the exchanges.
  const changes = Object.entries(now).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name]));
  if (changes.length) await correctProblem(id, Object.fromEntries(changes));
  await onClose(changes.length > 0);
});
