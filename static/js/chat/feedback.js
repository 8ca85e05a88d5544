/** Helpful or not helpful, which moves an exchange up or down in recall. */
import { send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";

/**
 * Pressing the chosen button again takes the verdict back.
 * @param {HTMLElement} up @param {HTMLElement} down @param {string} id @param {boolean | null} stored
 */
export function offerFeedback(up, down, id, stored) {
  let shown = stored;
  // One at a time, so that the last press is the last that the server hears of.
  let sending = Promise.resolve();

  /** @param {boolean | null} verdict */
  function show(verdict) {
    shown = verdict;
    up.ariaPressed = String(verdict === true);
    down.ariaPressed = String(verdict === false);
  }

  /** @param {boolean} pressed */
  function press(pressed) {
    const helpful = shown === pressed ? null : pressed;
    show(helpful);
    sending = sending.then(async () => {
      const change = send("PUT", `memories/${encodeURIComponent(id)}/feedback`, { helpful }).catch(explainMissing);
      if (await attempt("Your feedback was not saved", change)) stored = helpful;
      else show(stored);
    });
  }

  up.addEventListener("click", () => press(true));
  down.addEventListener("click", () => press(false));
  show(stored);
}
