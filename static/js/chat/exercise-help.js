/** Brings an exercise's request for help to the strict tutor. */
import { onSignal } from "../signals.js";
import { toast } from "../toast.js";
import { fenced } from "./fences.js";

/**
 * @typedef {object} Help
 * @property {string} id
 * @property {string} title
 * @property {string} kind
 * @property {string} language
 * @property {string} answer
 * @property {import("../checks/types.js").Run | null} run
 * @property {string | null} conversation_id where this attempt has had help before
 * @property {string | null} [course_id] of an assignment
 */

/** @type {Record<string, string>} */
const ANSWER_IS = { predict: "I think that it prints:", order: "This is my order so far:" };

/**
 * The server names the problem after the first line (memory/wording/practice.py).
 * @param {Help} help @param {boolean} isAgain being stuck earns a stronger hint
 */
function messageFor({ title, kind, language, answer }, isAgain) {
  const opening = `${isAgain ? "I'm stuck on" : "Help me with"} the exercise “${title}”.`;
  if (!answer.trim()) return opening;
  const block = fenced(answer.trimEnd(), kind === "predict" ? "text" : language);
  return `${opening}\n\n${ANSWER_IS[kind] ?? "This is my code so far:"}\n${block}`;
}

/**
 * @param {import("./conversation.js").Conversation} conversation @param {import("./asking.js").Asking} asking
 * @param {import("./conversation.js").View} view @param {(step: () => unknown) => void} inOrder
 */
export function helpWithExercises(conversation, asking, { composer, pickers }, inOrder) {
  let isWaiting = false;

  /** @param {Help} help */
  async function ask(help) {
    // An incognito conversation would be lost by leaving it. Any other keeps its draft.
    const isThere = conversation.incognito || (conversation.id === help.conversation_id && !conversation.lost);
    if (!isThere) await conversation.goTo({ conversation: help.conversation_id, course: help.course_id ?? "" });
    const isAgain = conversation.incognito ? asking.exercise === help.id : Boolean(conversation.id);
    pickers.show({ agent_type: "strict", language: help.language });
    asking.exercise = help.id;
    await asking.ask(messageFor(help, isAgain), help.run ?? undefined);
  }

  onSignal("exercise-help", (help) => {
    if (isWaiting) return toast("The tutor is already on it.");
    if (composer.isReplying) toast("The tutor will look at it after this reply.");
    isWaiting = true;
    inOrder(() => ask(help).finally(() => (isWaiting = false)));
  });
}
