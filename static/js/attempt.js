import { Problem } from "./api.js";
import { signal } from "./signals.js";
import { toast } from "./toast.js";

export const CHANGED_ELSEWHERE = "It has been changed or deleted meanwhile, perhaps in another tab.";

/**
 * Wait for a small change, and say so if it failed.
 * @param {string} failure such as "Not renamed" @param {Promise<unknown>} change
 * @returns {Promise<boolean>} whether it was made
 */
export async function attempt(failure, change) {
  try {
    await change;
    return true;
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    toast(`${failure}. ${error.message}`);
    return false;
  }
}

/**
 * For the `catch` of a change to an exchange, a note or a card. A missing id does not mean that the thing is
 * gone: a regenerated or edited exchange lives on under another. So this fails, and the page catches up.
 * @param {unknown} error @returns {never}
 */
export function explainMissing(error) {
  if (!(error instanceof Problem) || error.status !== 404) throw error;
  signal("stale", null);
  throw new Problem({ status: 404, detail: CHANGED_ELSEWHERE });
}

/** For deleting a conversation, whose id never changes: one that is missing is deleted. @param {unknown} error */
export function unlessMissing(error) {
  if (!(error instanceof Problem) || error.status !== 404) throw error;
}
