/** Wires the chat page together. */
import { announce } from "../announcer.js";
import { byId } from "../dom.js";
import { Banner } from "./banner.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { ModelStatus } from "./model-status.js";
import { Pickers } from "./pickers.js";
import { place } from "./place.js";
import { Transcript } from "./transcript.js";

const banner = new Banner(() => composer.focus());
const model = new ModelStatus();
const pickers = new Pickers(changeTutor);
const transcript = new Transcript((cursor) => conversation.showEarlier(cursor));
const composer = new Composer({
  onSend: (message) => inOrder(() => conversation.ask(message)),
  onStop: () => conversation.stop(),
});
const conversation = new Conversation({ banner, composer, model, pickers, transcript });

/** @type {Promise<unknown>} */
let queue = Promise.resolve();

/**
 * Steps run one after another: a question sent just after Stop waits for the stopped turn's conversation id.
 * @param {() => unknown} step
 */
function inOrder(step) {
  queue = queue.then(step).catch(reportError);
}

/** @param {() => unknown} step */
function interrupt(step) {
  conversation.stop();
  inOrder(step);
}

/** @param {string} tutor */
function changeTutor(tutor) {
  interrupt(async () => {
    const hadConversation = Boolean(conversation.id);
    await conversation.startNew();
    pickers.show({ agent_type: tutor });
    if (!hadConversation) return;
    const detail = "Each tutor keeps its own conversations and memories.";
    banner.inform(`New conversation with the ${tutor} tutor`, detail, "Go back", () => history.back());
  });
}

byId("new-conversation").addEventListener("click", () => {
  interrupt(() => conversation.startNew());
  announce("New conversation.");
  composer.focus();
});

for (const starter of byId("welcome").querySelectorAll("[data-opening]")) {
  starter.addEventListener("click", () => composer.openWith(starter.dataset.opening));
}

place.onChange((id) => interrupt(() => conversation.open(id)));
inOrder(() => conversation.resume());
model.refresh();
composer.focus();
