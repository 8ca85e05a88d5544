/** All exercises of a language, by concept. */
import { byId, fromTemplate, partsOf } from "../dom.js";
import { exerciseAddress, labelOf, row } from "./rows.js";

/** @typedef {{id: string, kind: string, title: string, level: string, concepts: string[], state: string}} Exercise */

export const FILTERS = ["concept", "kind", "level"];
const { status, groups } = partsOf(byId("library"));

/** @param {Exercise[]} exercises */
const solvedOf = (exercises) => `${exercises.filter(({ state }) => state === "solved").length} of ${exercises.length} solved`;

/** @param {string} concept @param {Exercise[]} exercises @param {boolean} isOpen */
function group(concept, exercises, isOpen) {
  const { root, title, count, rows } = fromTemplate("concept-template");
  root.open = isOpen;
  title.textContent = labelOf("concept", concept);
  count.textContent = solvedOf(exercises);
  for (const exercise of exercises) {
    const facts = [labelOf("kind", exercise.kind), labelOf("level", exercise.level)];
    rows.append(row({ ...exercise, address: exerciseAddress(exercise.id), facts }).root);
  }
  return root;
}

/** @param {Exercise[]} exercises @param {URLSearchParams} wanted the filters' values */
export function showLibrary(exercises, wanted) {
  const taught = new Set(["", ...exercises.flatMap(({ concepts }) => concepts)]);
  for (const option of byId("concept").options) option.hidden = !taught.has(option.value);
  const [concept, kind, level] = FILTERS.map((name) => {
    const picker = byId(name);
    picker.value = wanted.get(name) ?? "";
    picker.selectedIndex = Math.max(0, picker.selectedIndex);
    return picker.value;
  });
  const fitting = exercises.filter(
    (one) => (!concept || one.concepts.includes(concept)) && (!kind || one.kind === kind) && (!level || one.level === level),
  );
  const grouped = [...Map.groupBy(fitting, ({ concepts }) => concepts[0])];
  grouped.sort(([one], [other]) => Number(other === concept) - Number(one === concept));
  groups.replaceChildren(...grouped.map(([name, members]) => group(name, members, Boolean(concept || kind || level))));
  status.textContent = fitting.length ? `${solvedOf(fitting)}.` : "No exercise fits these filters.";
}
