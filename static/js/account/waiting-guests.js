/** Guest history that this account left unmerged, to be merged or erased. */
import { getJson, Problem, send } from "../api.js";
import { countedList } from "../counted.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { signal } from "../signals.js";
import { toast } from "../toast.js";
import { onPress } from "./forms.js";

/** @typedef {{id: string, created_at: string, exchanges: number, notes: number, attempts: number, courses: number, latest_title: string | null}} Guest */

const root = byId("waiting-guests");
const parts = partsOf(root);

export async function offerWaitingGuests() {
  try {
    const { guests } = await getJson("account/guests");
    parts.list.replaceChildren(...guests.map(guestRow));
    parts.fault.textContent = "";
    root.hidden = guests.length === 0;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    parts.fault.textContent = `Guest history could not be listed. ${error.message}`;
    root.hidden = false;
  }
}

/** The list is read again even after a failure, since another tab may have dealt with the guest.
 * @param {Promise<unknown>} change @param {string} outcome */
async function settle(change, outcome) {
  await change.finally(offerWaitingGuests);
  (root.hidden ? byId("account-title") : parts.title).focus();
  toast(outcome);
}

/** @param {Guest} guest */
function guestRow({ id, created_at, exchanges, notes, attempts, courses, latest_title }) {
  const row = fromTemplate("waiting-guest-template");
  const path = `account/guests/${encodeURIComponent(id)}`;
  const size = countedList([exchanges, "exchange"], [notes, "note"], [attempts, "attempt"], [courses, "course"]);
  const label = latest_title || "Guest history";
  row.label.textContent = label;
  row.size.textContent = size;
  showDate(row.time, created_at);
  row.merge.ariaLabel = `Merge ${label}`;
  row.erase.ariaLabel = `Erase ${label}`;
  onPress(row.merge, async () => {
    await settle(send("POST", `${path}/merge`), `Added ${size} to your account.`);
    // To the sidebar, a merge is an import: there are new conversations and cards.
    signal("wrote", "import");
  });
  onPress(row.erase, async () => {
    const text = `“${label}”, with ${size}, will be deleted for good. Your account stays as it is.`;
    if (await confirmAction({ title: "Erase this guest history?", text, action: "Erase for good", danger: true })) {
      await settle(send("DELETE", path), "Guest history erased.");
    }
  });
  return row.root;
}
