import { Problem } from "../api.js";
import { byId, partsOf } from "../dom.js";

/** Show a page's designed error state. @param {string} id @param {unknown} error @param {(() => unknown) | null} retry */
export function showFailure(id, error, retry) {
  if (!(error instanceof Problem)) throw error;
  const parts = partsOf(byId(id));
  byId(id).hidden = false;
  parts.reason.textContent = error.message;
  parts.retry.hidden = !retry;
  parts.retry.onclick = retry;
}
