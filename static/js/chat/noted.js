/** The notes that were taken from a message. */
import { send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { fromTemplate } from "../dom.js";
import { toast } from "../toast.js";

/** @param {{id: string, text: string}} note @param {() => void} onRemoved @returns {HTMLElement} */
export function noteItem({ id, text }, onRemoved) {
  const item = fromTemplate("note-template");
  item.root.dataset.note = id;
  item.text.textContent = text;
  item.remove.ariaLabel = `Remove the note: ${text}`;
  item.remove.addEventListener("click", async () => {
    const deletion = send("DELETE", `notes/${encodeURIComponent(id)}`).catch(explainMissing);
    if (!(await attempt("Not removed", deletion))) return;
    item.root.remove();
    toast("Note removed.");
    onRemoved();
  });
  return item.root;
}
