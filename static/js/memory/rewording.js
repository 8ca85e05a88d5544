/** The form that rewords the opened memory. */
import { clearFaults, onSubmit } from "../account/forms.js";
import { Tray } from "../chat/chips.js";
import { join, split } from "../chat/message.js";
import { byId, partsOf } from "../dom.js";
import { edit } from "./changes.js";

const form = byId("rewording");
const tray = new Tray(partsOf(form).files, () => {});
/** @type {{id: string, before: Record<string, string>, onClose: (changed: boolean) => unknown}} */
let editing;

/** @returns {Record<string, string>} */
const written = () => ({ question: join(form.elements.question.value, tray.attached), answer: form.elements.answer.value });

/** @param {import("./words.js").Memory} memory @param {(changed: boolean) => unknown} onClose */
export function reword(memory, onClose) {
  const { words, attached } = split(memory.question);
  form.elements.question.value = words;
  form.elements.answer.value = memory.answer;
  tray.show(attached);
  // Read back, because a text area changes line endings.
  editing = { id: memory.id, before: written(), onClose };
  clearFaults(form);
  form.hidden = false;
  form.elements.question.focus();
}

partsOf(form).cancel.addEventListener("click", () => editing.onClose(false));
onSubmit(form, async () => {
  const { id, before, onClose } = editing;
  const changed = Object.entries(written()).filter(([side, text]) => text !== before[side]);
  if (changed.length) await edit(id, Object.fromEntries(changed));
  await onClose(changed.length > 0);
});
