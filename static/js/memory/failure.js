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

/** The same for one memory or problem, which may be gone for good. @param {string} id @param {unknown} error @param {() => unknown} retry */
export function showUnopened(id, error, retry) {
  const gone = error instanceof Problem && error.isGone;
  if (gone) showFailure(id, new Problem({ detail: "It has been deleted or replaced, or is not yours." }), null);
  else showFailure(id, error, retry);
}
