import { onSignal } from "./signals.js";

/** For a page that was laid out for a visitor or a guest, who has since signed in or up in another tab. */
export function reloadForAnotherLearner() {
  onSignal("arrived", () => location.reload());
}
