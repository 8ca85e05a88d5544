/** Below a course's conversation: sending it to the instructors, withdrawing it, and their answers. */
import { onPress, onSubmit } from "../account/forms.js";
import { getJson, Problem, send } from "../api.js";
import { equipCodeBlocks } from "../code-blocks.js";
import { showDate } from "../dates.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { toast } from "../toast.js";

/**
 * @typedef {object} Referral
 * @property {string} note
 * @property {string} sent_at
 * @property {boolean} withdrawn
 * @property {boolean} unread
 * @property {string | null} answer_html
 * @property {string | null} answered_at
 */

const section = byId("referrals");
const parts = partsOf(section);
const dialog = byId("referral-dialog");
const { form, cancel } = partsOf(dialog);

/** Below `/api/`, for the conversation that is open. @type {string | null} */
let path = null;
// Counts requests, so that a slow answer cannot replace a later one.
let asked = 0;

/** @param {Referral} referral */
function card({ note, sent_at, answer_html, answered_at }) {
  const copy = fromTemplate("referral");
  copy.root.toggleAttribute("data-answered", answered_at !== null);
  copy.state.textContent = answered_at ? "Your instructor answered" : "Sent to your instructors";
  showDate(copy.time, answered_at ?? sent_at);
  Object.assign(copy.note, { textContent: `You asked: ${note}`, hidden: !note });
  Object.assign(copy.answer, { innerHTML: answer_html ?? "", hidden: !answer_html });
  equipCodeBlocks(copy.answer);
  return copy.root;
}

/** @param {Promise<{can_send: boolean, referrals: Referral[]}>} request */
async function drawFrom(request) {
  const mine = ++asked;
  const { can_send, referrals } = await request;
  if (mine !== asked) return;
  parts.list.replaceChildren(...referrals.map(card));
  parts.label.textContent = referrals.length ? "Send it again" : "Send to the instructor";
  parts.send.hidden = !can_send;
  parts.withdraw.hidden = referrals.every(({ withdrawn }) => withdrawn);
  section.hidden = !can_send && !referrals.length;
  form.elements.note.defaultValue = referrals.find(({ answered_at }) => !answered_at)?.note ?? "";
  if (referrals.some(({ unread }) => unread)) await send("PATCH", String(path));
}

async function refresh() {
  if (!path) return;
  try {
    await drawFrom(getJson(path));
  } catch (error) {
    // The chat says for itself when the server cannot be reached, or the conversation is gone.
    if (!(error instanceof Problem)) throw error;
  }
}

/** @param {string | null | undefined} conversationId @param {string | null | undefined} courseId without either, nothing is shown */
export function showReferral(conversationId, courseId) {
  const next = conversationId && courseId ? `referrals/${encodeURIComponent(conversationId)}` : null;
  if (next !== path) {
    asked++;
    section.hidden = true;
    parts.list.replaceChildren();
    dialog.close();
    form.reset();
  }
  path = next;
  return refresh();
}

parts.send.addEventListener("click", () => dialog.showModal());
cancel.addEventListener("click", () => dialog.close());
onSubmit(form, async ({ note }) => {
  await drawFrom(send("POST", String(path), { note }));
  dialog.close();
  form.reset();
  toast("Sent. The answer will appear in this conversation.");
});
onPress(parts.withdraw, async () => {
  await drawFrom(send("DELETE", String(path)));
  parts.send.focus();
  toast("Withdrawn. Your instructors no longer see this conversation.");
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
