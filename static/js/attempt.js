import { Problem } from "./api.js";
import { toast } from "./toast.js";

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

/** For a deletion's `catch`: what is gone already counts as deleted. @param {unknown} error */
export function unlessMissing(error) {
  if (!(error instanceof Problem) || error.status !== 404) throw error;
}
