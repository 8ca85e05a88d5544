import { send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { confirmAction } from "../dialog.js";
import { toast } from "../toast.js";

/** Delete an exchange, once the learner has confirmed it. @param {string} id @returns {Promise<boolean>} */
export async function forget(id) {
  const confirmed = await confirmAction({
    title: "Forget this exchange?",
    text: "The question and the reply are deleted, with their review card and any note taken from them. This cannot be undone.",
    action: "Forget",
    danger: true,
  });
  if (!confirmed) return false;
  const deletion = send("DELETE", `memories/${encodeURIComponent(id)}`).catch(explainMissing);
  const forgotten = await attempt("Not forgotten", deletion);
  if (forgotten) toast("Forgotten.");
  return forgotten;
}
