/** Wires the sidebar together. */
import { byId, partsOf } from "../dom.js";
import { currentLearner, identified } from "../identity.js";
import { INCOGNITO, navigate, NEW_CONVERSATION } from "../navigation.js";
import { onSignal } from "../signals.js";
import { showCarriedToast } from "../toast.js";
import { ConversationList } from "./conversation-list.js";
import "./courses-entry.js";
import { closeDrawer } from "./drawer.js";
import "./due-badge.js";
import { watchForTitles } from "./retitling.js";

// Deleting memories can remove a conversation, or the title that was taken from them.
const CHANGES_CONVERSATIONS = /^(import|problems\/[^/]+$|memories\/(?!search$)[^/]+(\/feedback)?$)/;

const list = new ConversationList();

/** @param {import("../identity.js").Learner | null | undefined} learner */
function showLearner(learner) {
  const { name, hint } = partsOf(byId("account-entry"));
  name.textContent = learner === undefined ? "Account" : (learner?.name ?? "Guest");
  hint.hidden = learner === undefined || Boolean(learner?.name);
  list.reload();
}

for (const [id, address] of [
  ["new-conversation", NEW_CONVERSATION],
  ["new-conversation-compact", NEW_CONVERSATION],
  ["incognito", INCOGNITO],
]) {
  byId(id).addEventListener("click", () => {
    closeDrawer();
    navigate(address);
  });
}

onSignal("opened", ({ conversation, incognito }) => {
  list.markOpen(conversation);
  byId("incognito").setAttribute("aria-current", String(incognito));
});
onSignal("exchanged", () => list.reload());
onSignal("wrote", (path) => CHANGES_CONVERSATIONS.test(path) && list.reload());
watchForTitles(() => list.refresh());
showCarriedToast();
identified.then(() => {
  showLearner(currentLearner());
  onSignal("learner", showLearner);
});
