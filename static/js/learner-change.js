import { currentLearner, identified } from "./identity.js";
import { onSignal } from "./signals.js";

/** After a sign-out, here or in another tab, nothing of the learner before may stay on screen. */
export async function reloadForAnotherLearner() {
  addEventListener("pageshow", ({ persisted }) => persisted && location.reload());
  await identified;
  const shown = currentLearner()?.learner_id;
  onSignal("learner", (learner) => learner?.learner_id !== shown && location.reload());
}
