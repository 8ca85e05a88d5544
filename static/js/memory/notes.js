/** Lasting facts about the learner: adding, correcting and deleting them. */
import { clearFaults, onPress, onSubmit } from "../account/forms.js";
import { ensureSession, getJson, send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { remove } from "./changes.js";
import { earlierSources, formerRow } from "./former-notes.js";
import { linkToMemory } from "./place.js";

/** @typedef {{id: string, text: string, source_id: string | null, created_at: string}} Note */

const parts = partsOf(byId("notebook"));

export async function loadNotes() {
  const [{ notes }, { notes: former }] = await Promise.all([getJson("notes"), getJson("notes/former")]);
  const replaced = former.filter(({ text }) => text).reverse();
  parts.list.replaceChildren(...notes.reverse().map((note, position) => noteRow(note, position, former)));
  parts.replacedList.replaceChildren(...replaced.map((note) => formerRow(note, reloadAndFocus)));
  parts.replacedTitle.textContent = `Replaced notes (${replaced.length})`;
  parts.replaced.hidden = !replaced.length;
  parts.none.hidden = notes.length > 0;
  byId("note-count").textContent = notes.length || "";
}

async function reloadAndFocus() {
  await loadNotes();
  byId("note-text").focus();
}

function tellWritten(done, { replaced }) {
  if (replaced.length) parts.replaced.open = true;
  toast(replaced.length ? `${done}, in place of ${replaced.map(({ text }) => `“${text}”`).join(" and ")}` : `${done}.`);
}

async function confirmDeletion(text, sources) {
  const offer = fromTemplate("note-source-template");
  const where = sources.length > 1 ? `${sources.length} exchanges` : "exchange";
  offer.label.textContent = `Also delete the ${where} that it came from`;
  if (sources.length) byId("confirm-text").after(offer.root);
  const confirmed = await confirmAction({ title: "Delete this note?", text, action: "Delete", danger: true });
  offer.root.remove();
  return confirmed && (offer.box.checked ? sources : []);
}

/** @param {Note} note @param {number} position */
function noteRow({ id, text, source_id, created_at }, position, former) {
  const row = fromTemplate("note-row-template");
  const path = `notes/${encodeURIComponent(id)}`;
  row.root.dataset.id = id;
  row.text.textContent = text;
  showDate(row.time, created_at);
  if (source_id) linkToMemory(row.source, source_id);
  else row.source.remove();
  if (text.startsWith("Meno said:")) row.source.textContent = "Where Meno said it";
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
    tellWritten("Note corrected", corrected);
  });
  onPress(row.remove, async () => {
    const sources = new Set([source_id, ...earlierSources(id, former)].filter(Boolean));
    const doomed = await confirmDeletion(text, [...sources]);
    if (!doomed) return;
    if (!(await attempt("Not deleted", send("DELETE", path).catch(explainMissing)))) return;
    const removed = await attempt("The note is deleted, but not its exchange", Promise.all(doomed.map(remove)));
    await reloadAndFocus();
    if (removed) toast(doomed.length ? "Note deleted, with where it came from." : "Note deleted.");
  });
  return row.root;
}

onSubmit(parts.form, async (values) => {
  await ensureSession();
  const added = await send("POST", "notes", values);
  parts.form.reset();
  await loadNotes();
  tellWritten("Note added", added);
});
