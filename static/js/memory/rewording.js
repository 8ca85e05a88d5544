/** The form that rewords the opened memory. */
import { clearFaults, onSubmit } from "../account/forms.js";
import { byId, partsOf } from "../dom.js";
import { edit } from "./changes.js";

const SIDES = /** @type {const} */ (["question", "answer"]);

const form = byId("rewording");
/** @type {{id: string, before: string[], onClose: (changed: boolean) => unknown}} */
let editing;

/** @param {import("./words.js").Memory} memory @param {(changed: boolean) => unknown} onClose */
export function reword(memory, onClose) {
  for (const side of SIDES) form.elements[side].value = memory[side];
  // Read back, because a text area changes line endings.
  editing = { id: memory.id, before: SIDES.map((side) => form.elements[side].value), onClose };
  clearFaults(form);
  form.hidden = false;
  form.elements.question.focus();
}

partsOf(form).cancel.addEventListener("click", () => editing.onClose(false));
onSubmit(form, async () => {
  const { id, before, onClose } = editing;
  const changed = SIDES.filter((side, index) => form.elements[side].value !== before[index]);
  if (changed.length) await edit(id, Object.fromEntries(changed.map((side) => [side, form.elements[side].value])));
  await onClose(changed.length > 0);
});
