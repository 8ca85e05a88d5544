/** Lasting facts about the learner: adding, correcting and deleting them. */
import { clearFaults, onPress, onSubmit } from "../account/forms.js";
import { ensureSession, getJson, send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { linkToMemory } from "./place.js";

/** @typedef {{id: string, text: string, source_id: string | null, created_at: string}} Note */

const parts = partsOf(byId("notebook"));

export async function loadNotes() {
  /** @type {{notes: Note[]}} */
  const { notes } = await getJson("notes");
  parts.list.replaceChildren(...notes.reverse().map(noteRow));
  parts.none.hidden = notes.length > 0;
  byId("note-count").textContent = notes.length || "";
}

/** @param {Note} note @param {number} position */
function noteRow({ id, text, source_id, created_at }, position) {
  const row = fromTemplate("note-row-template");
  const path = `notes/${encodeURIComponent(id)}`;
  row.root.dataset.id = id;
  row.text.textContent = text;
  showDate(row.time, created_at);
  if (source_id) linkToMemory(row.source, source_id);
  else row.source.remove();
  row.correct.ariaLabel = `Correct the note: ${text}`;
  row.remove.ariaLabel = `Delete the note: ${text}`;
  row.input.id = `note-${position}`;
  row.fault.id = `${row.input.id}-fault`;
  row.input.setAttribute("aria-describedby", row.fault.id);

  /** @param {boolean} editing */
  const setEditing = (editing) => {
    row.shown.hidden = editing;
    row.form.hidden = !editing;
    row.input.value = text;
    clearFaults(row.form);
    (editing ? row.input : row.correct).focus();
  };
  row.correct.addEventListener("click", () => setEditing(true));
  row.cancel.addEventListener("click", () => setEditing(false));
  row.form.addEventListener("keydown", (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && setEditing(false));
  onSubmit(row.form, async (values) => {
    const corrected = await send("PATCH", path, values);
    await loadNotes();
    parts.list.querySelector(`[data-id="${CSS.escape(corrected.id)}"] button`)?.focus();
    toast("Note corrected.");
  });
  onPress(row.remove, async () => {
    if (!(await confirmAction({ title: "Delete this note?", text, action: "Delete", danger: true }))) return;
    if (!(await attempt("Not deleted", send("DELETE", path).catch(explainMissing)))) return;
    await loadNotes();
    byId("note-text").focus();
    toast("Note deleted.");
  });
  return row.root;
}

onSubmit(parts.form, async (values) => {
  await ensureSession();
  const before = parts.list.children.length;
  await send("POST", "notes", values);
  parts.form.reset();
  await loadNotes();
  toast(parts.list.children.length > before ? "Note added." : "Note added, in place of an earlier one.");
});
