/** An imported file may hold a retention period. It deletes things, so it is only ever offered. */
import { getJson, send } from "../api.js";
import { counted, countedList } from "../counted.js";
import { confirmAction } from "../dialog.js";

/** @param {number} days the file's period @returns {Promise<string>} what came of it, as a sentence; empty if nothing */
export async function offerRetention(days) {
  const own = (await getJson("me/retention")).days;
  if (own === days) return "";
  const { count, notes } = await send("POST", "memories/forget", { older_than_days: days, any_importance: true });
  const period = counted(days, "day");
  const going = countedList([count, "memory", "memories"], [notes.length, "note"]);
  const text = [
    `This file's owner had memories deleted after ${period}, unless pinned.`,
    own ? `Your own period is ${counted(own, "day")}.` : "You have set no period.",
    going ? `With the file's, ${going} would be deleted for good within the hour.` : "With the file's, nothing would be deleted today.",
  ].join(" ");
  const question = { title: `Delete memories after ${period}?`, text, action: `Keep only ${period}`, danger: true };
  if (!(await confirmAction(question))) return `The file's retention period of ${period} was not applied.`;
  await send("PUT", "me/retention", { days });
  return `Memories are now deleted after ${period}.`;
}
