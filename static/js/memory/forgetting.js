/** The retention period and tidying away old memories. Neither acts before its preview has been seen. */
import { onPress, onSubmit } from "../account/forms.js";
import { ensureSession, getJson, send } from "../api.js";
import { showDate } from "../dates.js";
import { byId, partsOf, textElement } from "../dom.js";
import { toast } from "../toast.js";
import { gist } from "./card.js";
import { onChange, tell } from "./changes.js";
import { counted, memories } from "./words.js";

const retention = partsOf(byId("retention"));
const tidy = partsOf(byId("tidy"));
let previewedDays = 0;

export const loadRetention = async () => showRetention(await getJson("me/retention"));

/** @param {{days: number | null, operator_days: number | null}} periods */
function showRetention({ days, operator_days }) {
  const without = operator_days ? "You have set no period." : "Your memories are kept until you delete them.";
  retention.current.textContent = days ? `Your period is ${counted(days, "day")}.` : without;
  retention.operator.textContent = operator_days
    ? `This server deletes unpinned memories after ${counted(operator_days, "day")}; the shorter period holds.`
    : "";
  retention.removal.hidden = !days;
}

/** @param {Record<string, any>} parts @param {object} rule @returns {Promise<number>} how many would go */
async function preview(parts, rule) {
  await ensureSession();
  const { count, examples, notes } = await send("POST", "memories/forget", { ...rule, preview: true });
  const among = count > examples.length ? ", among them" : "";
  parts.verdict.textContent = count ? `This would delete ${memories(count)} for good${among}:` : "Nothing would be deleted today.";
  parts.examples.replaceChildren(...examples.map(({ question, created_at }) => item(gist(question), created_at)));
  parts.noteVerdict.hidden = !notes.length;
  parts.noteVerdict.textContent = `${counted(notes.length, "note")} taken from ${count === 1 ? "it" : "them"} would go too:`;
  parts.notes.replaceChildren(...notes.map(({ text, created_at }) => item(text, created_at)));
  parts.cards.hidden = !count;
  parts.confirm.className = `button ${count ? "button-danger" : "button-primary"}`;
  parts.preview.hidden = false;
  parts.preview.focus();
  return count;
}

/** @param {string} text @param {string} created_at */
function item(text, created_at) {
  const [row, time] = [document.createElement("li"), document.createElement("time")];
  showDate(time, created_at);
  row.append(textElement("span", text), time);
  return row;
}

/** @param {Record<string, any>} parts */
function closePreview(parts) {
  parts.preview.hidden = true;
  parts.ask.focus();
}

/** @param {number | null} days */
async function setPeriod(days) {
  showRetention(await send("PUT", "me/retention", { days }));
  byId("retention").reset();
  closePreview(retention);
  toast(days ? "Period set. It takes effect within the hour." : "Period removed.");
}

onSubmit(byId("retention"), async (values) => {
  const days = Number(values.older_than_days);
  await preview(retention, { older_than_days: days, any_importance: true });
  previewedDays = days;
  retention.confirm.textContent = `Keep only ${counted(days, "day")}`;
});
onPress(retention.confirm, () => setPeriod(previewedDays));
onPress(retention.remove, () => setPeriod(null));
byId("retention").addEventListener("input", () => (retention.preview.hidden = true));

onSubmit(byId("tidy"), async () => {
  const count = await preview(tidy, {});
  tidy.confirm.textContent = `Forget ${memories(count)}`;
  tidy.confirm.hidden = count === 0;
  tidy.cancel.textContent = count ? "Cancel" : "Close";
});
onPress(tidy.confirm, async () => {
  const { count } = await send("POST", "memories/forget", { preview: false });
  closePreview(tidy);
  tell({ many: true });
  toast(`Forgot ${memories(count)}.`);
});

for (const parts of [retention, tidy]) {
  parts.cancel.addEventListener("click", () => closePreview(parts));
  // Pinning or deleting makes a preview untrue.
  onChange(() => (parts.preview.hidden = true));
}
