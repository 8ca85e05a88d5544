/** In the welcome: the unfinished problem or project to take up again. */
import { getJson } from "../api.js";
import { counted } from "../counted.js";
import { showDate } from "../dates.js";
import { byId, partsOf } from "../dom.js";
import { currentLearner } from "../identity.js";
import { conversationAddress, linkToChat } from "../navigation.js";
import { showText } from "../plain-text.js";
import { lineItem } from "../problems.js";
import { onSignal } from "../signals.js";

const STEPS_SHOWN = 4;

export function offerToResume() {
  const card = byId("resume");
  let asked = 0;

  async function refresh() {
    const turn = ++asked;
    card.hidden = true;
    // The welcome is whole without the offer, so a failure goes unmentioned.
    const brief = currentLearner() ? await getJson("brief").catch(() => null) : null;
    /** @type {import("../problems.js").Problem | undefined} */
    const problem = brief?.resume;
    if (turn !== asked || !problem?.conversation_id) return;
    const { title, time, steps, more, link } = partsOf(card);
    const unshown = problem.to_do.length - STEPS_SHOWN;
    showText(title, problem.title);
    showDate(time, problem.updated_at);
    steps.replaceChildren(...problem.to_do.slice(0, STEPS_SHOWN).map(lineItem));
    steps.parentElement.hidden = !problem.to_do.length;
    more.textContent = unshown > 0 ? `and ${counted(unshown, "more step")}` : "";
    // A copy has none of the listeners that led to an earlier offer.
    const fresh = link.cloneNode(true);
    linkToChat(fresh, conversationAddress(problem.conversation_id));
    link.replaceWith(fresh);
    card.hidden = false;
  }

  onSignal("opened", ({ conversation, incognito }) => conversation || incognito || refresh());
  onSignal("deleted", () => byId("welcome").offsetParent && refresh());
}
