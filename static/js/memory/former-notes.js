/** The notes that newer ones replaced: bringing one back, or deleting it for good. */
import { send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { fromTemplate } from "../dom.js";
import { toast } from "../toast.js";

/**
 * @typedef {object} FormerNote
 * @property {string} id
 * @property {string | null} text only if it can be brought back
 * @property {string | null} source_id
 * @property {string | null} successor_id
 * @property {string} ended_at
 */

/** @param {FormerNote} former @param {() => Promise<void>} onChanged @returns {HTMLElement} */
export function formerRow({ id, text, ended_at }, onChanged) {
  const row = fromTemplate("former-note-template");
  const name = encodeURIComponent(id);
  row.wording.textContent = text;
  showDate(row.time, ended_at);
  row.restore.ariaLabel = `Bring back the note: ${text}`;
  row.remove.ariaLabel = `Delete the replaced note: ${text}`;
  row.restore.addEventListener("click", async () => {
    if (!(await attempt("Not brought back", send("POST", `notes/former/${name}/restore`).catch(explainMissing)))) return;
    await onChanged();
    toast("Note brought back. The newer one stays too.");
  });
  row.remove.addEventListener("click", async () => {
    const question = { title: "Delete this replaced note?", text: text ?? "", action: "Delete", danger: true };
    if (!(await confirmAction(question))) return;
    if (!(await attempt("Not deleted", send("DELETE", `notes/${name}`).catch(explainMissing)))) return;
    await onChanged();
    toast("Note deleted.");
  });
  return row.root;
}

/**
 * The exchanges in which a note was said, also before it was corrected or repeated.
 * @param {string} id @param {FormerNote[]} former @returns {string[]}
 */
export function earlierSources(id, former) {
  const reworded = former.filter((one) => one.successor_id === id && !one.text);
  const others = former.filter((one) => !reworded.includes(one));
  return reworded.flatMap((one) => [...(one.source_id ? [one.source_id] : []), ...earlierSources(one.id, others)]);
}
