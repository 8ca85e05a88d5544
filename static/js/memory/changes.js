/** Changing memories, and telling each part of the page that shows them. */
import { send } from "../api.js";
import { explainMissing } from "../attempt.js";

/** @typedef {{edited?: import("./words.js").Memory, deleted?: string, many?: boolean, reworded?: boolean, problem?: import("../problems.js").Problem}} Change */

/** @type {((change: Change) => void)[]} */
const listeners = [];

/** @param {(change: Change) => void} listener */
export const onChange = (listener) => listeners.push(listener);

/** @param {Change} change */
export function tell(change) {
  for (const listener of listeners) listener(change);
}

/** @param {string} id */
export const pathOf = (id) => `memories/${encodeURIComponent(id)}`;

/** @param {string} id @param {{pinned?: boolean, tags?: string[], importance?: number, question?: string, answer?: string}} changes */
export async function edit(id, changes) {
  const reworded = "question" in changes || "answer" in changes;
  tell({ edited: await send("PATCH", pathOf(id), changes).catch(explainMissing), reworded });
}

/** @param {string} id */
export async function remove(id) {
  await send("DELETE", pathOf(id)).catch(explainMissing);
  tell({ deleted: id });
}
