/** An exchange's notes: those taken from it, those that they replaced, and saving either message as one. */
import { send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { fromTemplate } from "../dom.js";
import { toast } from "../toast.js";
import { noteItem } from "./noted.js";

/** @typedef {{id: string, text: string}} Note */

/** @param {Note} former @param {() => void} onRestored @returns {HTMLElement} */
function replacedItem({ id, text }, onRestored) {
  const item = fromTemplate("replaced-note-template");
  item.text.textContent = text;
  item.restore.ariaLabel = `Bring back the note: ${text}`;
  item.restore.addEventListener("click", async () => {
    const restoring = send("POST", `notes/former/${encodeURIComponent(id)}/restore`).catch(explainMissing);
    if (!(await attempt("Not brought back", restoring))) return;
    item.root.remove();
    toast("Note brought back. The newer one stays too.");
    onRestored();
  });
  return item.root;
}

/**
 * @param {Record<string, any>} parts of the exchange's template
 * @param {import("../types.js").Exchange} exchange
 * @param {(id: string) => void} onForget
 */
export function showNotes(parts, { id, answer, noted, replaced_notes = [] }, onForget) {
  // An incognito exchange has no id, and nothing of it is kept.
  if (!id) return;
  const refocus = () => parts.root.focus({ preventScroll: true });
  /** @type {Set<string>} */
  const listed = new Set();

  /** @param {Note} note */
  const list = (note) => {
    const onRemoved = () => {
      listed.delete(note.id);
      parts.sourceOffer.hidden = false;
      refocus();
    };
    listed.add(note.id);
    parts.noted.append(noteItem(note, onRemoved));
  };

  /** @param {"question" | "answer"} part */
  const save = async (part) => {
    const saving = send("POST", `notes/from/${encodeURIComponent(id)}`, { part }).catch(explainMissing);
    if (!(await attempt("Not saved", saving))) return;
    const note = await saving;
    if (listed.has(note.id) || note.source_id !== id) return toast("That is a note already.");
    list(note);
    parts.sourceOffer.hidden = true;
    toast(note.text.endsWith("…") ? "Saved as a note, shortened. You can reword it under Memory." : "Saved as a note.");
  };

  for (const note of noted) list(note);
  // A replaced note may still be listed under an earlier message.
  for (const former of replaced_notes) document.querySelector(`[data-note="${CSS.escape(former.id)}"]`)?.remove();
  parts.replacedNotes.replaceChildren(...replaced_notes.map((former) => replacedItem(former, refocus)));
  parts.forgetSource.addEventListener("click", () => onForget(id));
  parts.saveQuestion.hidden = false;
  parts.saveQuestion.addEventListener("click", () => save("question"));
  parts.saveAnswer.hidden = !answer.trim();
  parts.saveAnswer.addEventListener("click", () => save("answer"));
}
