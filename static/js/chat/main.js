/** Wires the chat page together. */
import { announce } from "../announcer.js";
import { offerChecks } from "../checks/checker.js";
import { byId } from "../dom.js";
import { drafts, edits } from "../drafts.js";
import { identified } from "../identity.js";
import { takeOverNavigation } from "../navigation.js";
import { onSignal } from "../signals.js";
import { Workspace } from "../workspace/workspace.js";
import { offerUnsent } from "./access.js";
import { Asking } from "./asking.js";
import { acceptFiles } from "./attachments.js";
import { Banner } from "./banner.js";
import { Composer } from "./composer.js";
import { Conversation } from "./conversation.js";
import { CourseLine } from "./course-line.js";
import { helpWithExercises } from "./exercise-help.js";
import { forget } from "./forgetting.js";
import { greet } from "./greeting.js";
import { STUCK } from "./guidance.js";
import { LanguageOffer } from "./language-offer.js";
import { ModelStatus } from "./model-status.js";
import { offerOnRequest } from "./offer.js";
import { Pickers } from "./pickers.js";
import { place, placeAt } from "./place.js";
import { Transcript } from "./transcript.js";

const banner = new Banner(() => composer.focus());
const model = new ModelStatus();
const pickers = new Pickers(changeTutor);
const course = new CourseLine(pickers);
const transcript = new Transcript(() => conversation.showEarlier(), {
  onReplace(exchange, message) {
    if (composer.isReplying) announce("The tutor is still replying.");
    else inOrder(() => asking.replace(exchange, message));
  },
  onEdit: (exchange, message) => conversation.keepEdit(exchange, message),
  onForget: forgetExchange,
  onStuck() {
    if (composer.isReplying) return announce("The tutor is still replying.");
    composer.focus();
    inOrder(() => asking.ask(STUCK));
  },
});
const composer = new Composer({
  onSend: (message) => inOrder(() => asking.ask(message)),
  onStop: () => asking.stop(),
});
const view = { banner, composer, course, model, pickers, transcript };
const conversation = new Conversation(view);
const asking = new Asking(conversation, view, inOrder);
composer.offer = new LanguageOffer(conversation, view);

/** @type {Promise<unknown>} */
let queue = identified;

/**
 * Steps run one after another: a question sent just after Stop waits for the stopped turn's conversation id.
 * @param {() => unknown} step
 */
function inOrder(step) {
  queue = queue.then(step).catch(reportError);
}

/** @param {() => unknown} step */
function interrupt(step) {
  asking.stop();
  inOrder(step);
}

/** @param {string} tutor */
function changeTutor(tutor) {
  // The server holds no incognito conversation to one tutor, and starting anew would lose it.
  if (conversation.incognito) return;
  interrupt(async () => {
    const hadConversation = Boolean(conversation.id);
    if (hadConversation) {
      const draft = composer.take();
      await conversation.goTo({ conversation: null, course: course.id ?? "" });
      if (draft) composer.giveBack(draft);
    }
    pickers.show({ agent_type: tutor });
    if (!hadConversation) return;
    const detail = "Each tutor keeps its own conversations and memories.";
    banner.inform(`New conversation with the ${tutor} tutor`, detail, "Go back", () => history.back());
  });
}

/** @param {string} id */
async function forgetExchange(id) {
  if (!(await forget(id))) return;
  transcript.forget(id);
  if (conversation.id) edits.set(conversation.id, id, null);
  // A conversation may go with its last exchange.
  inOrder(() => conversation.id && transcript.isEmpty && conversation.open({ conversation: conversation.id }));
}

takeOverNavigation((address) => {
  const wanted = placeAt(address);
  composer.leave();
  interrupt(() => conversation.goTo(wanted));
  if (!wanted.conversation) announce(wanted.incognito ? "Incognito conversation." : "New conversation.");
  if (!wanted.exchange) composer.focus();
});

onSignal("deleted", (id) => {
  transcript.forgetConversation(id);
  if (id !== conversation.id) return;
  interrupt(async () => {
    await conversation.open({ conversation: null });
    // A reply that was under way gives its question back as a draft.
    drafts.discard(id);
  });
});

onSignal("stale", () => inOrder(() => conversation.refresh()));

for (const starter of byId("welcome").querySelectorAll("[data-opening]")) {
  starter.addEventListener("click", () => composer.openWith(starter.dataset.opening));
}

new Workspace({
  maxChars: composer.maxChars,
  language: () => pickers.choices.language,
  onSend(message, language) {
    composer.focus();
    inOrder(() => {
      pickers.show({ language });
      return asking.ask(message);
    });
  },
});

acceptFiles(composer, banner);
greet(pickers);
offerOnRequest(pickers);
helpWithExercises(conversation, asking, view, inOrder);
offerChecks(() => pickers.choices.language);
place.onChange((wanted) => interrupt(() => conversation.open(wanted)));
inOrder(() => asking.resume());
inOrder(() => offerUnsent(composer, banner));
model.refresh();
composer.focus();
