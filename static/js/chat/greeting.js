/** In the welcome: the cards that are due, and the difficulty that the learner's work suggests. */
import { getJson } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { currentLearner } from "../identity.js";
import { watchDueCount } from "../review/due-count.js";
import { onSignal } from "../signals.js";
import { toast } from "../toast.js";
import { offerToResume } from "./resume.js";

/** @param {import("./pickers.js").Pickers} pickers */
export function greet(pickers) {
  const { review, due, offer, difficulty } = partsOf(byId("greeting"));
  /** @type {{difficulty: string, reason: string, fitting: string[]} | null} */
  let suggested = null;
  let asked = 0;

  function showOffer() {
    offer.hidden = !suggested || suggested.fitting.includes(pickers.choices.difficulty);
    difficulty.textContent = suggested?.difficulty;
    offer.title = suggested?.reason ?? "";
  }

  async function suggest() {
    const turn = ++asked;
    suggested = null;
    showOffer();
    if (!currentLearner()) return;
    const query = new URLSearchParams({ language: pickers.choices.language });
    // The welcome is whole without a suggestion, so a failure goes unmentioned.
    const report = await getJson(`progress?${query}`).catch(() => null);
    // Without evidence, the learner's own choice is the better guess.
    if (turn !== asked || !report?.mastery.some(({ level }) => level !== "met")) return;
    suggested = report.suggested_difficulty;
    showOffer();
  }

  offerToResume();
  watchDueCount((count) => {
    review.hidden = !count;
    due.textContent = `${count} to review`;
  });
  offer.addEventListener("click", () => {
    pickers.show({ difficulty: suggested?.difficulty });
    showOffer();
    toast(`Difficulty set to ${pickers.choices.difficulty}.`);
    byId("difficulty").focus();
  });
  onSignal("opened", ({ conversation, incognito }) => conversation || incognito || suggest());
  byId("difficulty").addEventListener("change", showOffer);
  const suggestIfShown = () => byId("welcome").offsetParent && suggest();
  byId("language").addEventListener("change", suggestIfShown);
  byId("other-language").addEventListener("blur", suggestIfShown);
}
