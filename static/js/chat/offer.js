/** An exercise that was chosen for the learner: under a reply, or at the press of a button. */
import { onPress } from "../account/forms.js";
import { send } from "../api.js";
import { byId, fromTemplate } from "../dom.js";
import { signal } from "../signals.js";
import { toast } from "../toast.js";
import { admit } from "./access.js";

/** @typedef {{id: string, title: string, reason: string}} Offer */

/** @param {Offer} offer @returns {HTMLElement} */
export function offerCard({ id, title, reason }) {
  const card = fromTemplate("offer-template");
  card.title.textContent = title;
  card.reason.textContent = reason;
  card.open.ariaLabel = `Start the exercise: ${title}`;
  card.open.addEventListener("click", () => signal("exercise", id));
  return card.root;
}

/** @param {import("./pickers.js").Pickers} pickers */
export function offerOnRequest(pickers) {
  onPress(byId("give-exercise"), async () => {
    const { language } = pickers.choices;
    await admit();
    /** @type {{offer: Offer | null}} */
    const { offer } = await send("POST", "chat/offer", { language });
    if (offer) signal("exercise", offer.id);
    toast(offer?.reason ?? `There are no checked exercises in ${pickers.labelOf(language)}. The tutor can make one up.`);
  });
}
