/** Asking in the open conversation, asking again, and what happens when no reply comes. */
import { announce } from "../announcer.js";
import { Problem } from "../api.js";
import { CHANGED_ELSEWHERE } from "../attempt.js";
import { Checker } from "../checks/checker.js";
import { onSignal, signal } from "../signals.js";
import { carryToast, toast } from "../toast.js";
import { ACCOUNT_PAGE, reasonToSignIn } from "./access.js";
import { cutOff, isCarriedOnBy, isRepeatedBy, makeWay } from "./cut-off.js";
import { picturesFor } from "./pictures.js";
import { place } from "./place.js";
import { stopOnServer, Turn } from "./turn.js";
import { newRequestId, unanswered } from "./unanswered.js";

/** @typedef {import("./exchange-view.js").ExchangeView} ExchangeView */

const KEPT = "Stopped. The earlier reply is kept.";

export class Asking {
  /** The exercise that is being asked about, until a stored conversation knows it. @type {string | undefined} */
  exercise;
  /** @type {Turn | null} */
  #turn = null;
  /** @type {import("./cut-off.js").Sequel} */
  #sequel = "later";
  #conversation;
  #view;
  #inOrder;

  /**
   * @param {import("./conversation.js").Conversation} conversation
   * @param {import("./conversation.js").View} view
   * @param {(step: () => unknown) => void} inOrder runs a step after those under way
   */
  constructor(conversation, view, inOrder) {
    this.#conversation = conversation;
    this.#view = view;
    this.#inOrder = inOrder;
    onSignal("opened", () => {
      this.#sequel = "later";
      this.exercise = undefined;
    });
  }

  /** Show what this tab showed before. A reply that a reload cut short is first stopped, and so stored. */
  async resume() {
    const [wanted, wasLinkedTo] = [place.get(), place.wasLinkedTo()];
    const wasCutShort = await this.#settleUnanswered();
    if (!wasCutShort || wasLinkedTo || wanted.incognito) await this.#conversation.open(wanted);
  }

  /** @param {string} message @param {import("../checks/types.js").Run} [run] of its code, if that has been run */
  async ask(message, run = undefined) {
    const conversation = this.#conversation;
    const { course, pickers, transcript } = this.#view;
    if (conversation.lost) await conversation.open({ conversation: null, course: course.id ?? "" });
    const { id, incognito } = conversation;
    if (await this.#resendInPlace(message)) return;
    const cut = incognito ? null : cutOff.get(id);
    if (cut && isCarriedOnBy(cut, message)) this.exercise ??= cut.exercise_id;
    const fields = { message, ...pickers.choices, ...this.#context() };
    const isRepeat = cut && isRepeatedBy(cut, fields);
    const turn = new Turn(isRepeat ? cut : { ...fields, request_id: newRequestId() });
    if (!incognito) unanswered.begin(turn.question);
    const exchange = transcript.begin(turn.question);
    let hasUnseen = false;
    const settleCutOff = async () => {
      if (!cut || isRepeat) return;
      hasUnseen = await makeWay(cut, message, this.#sequel);
      cutOff.set(id, null);
    };
    const follow = (/** @type {string} */ name, /** @type {any} */ data) => {
      if (name === "start" && !incognito) unanswered.update({ conversationId: data.conversation_id });
      exchange.follow(name, data);
    };
    try {
      const checker = new Checker(turn.question, exchange);
      if (run) checker.know(run);
      const done = await this.#run(turn, follow, checker, settleCutOff);
      exchange.finish(done);
      course.follow(turn.question, done);
      this.#check(checker, exchange, done);
      if (incognito) return;
      unanswered.clear();
      cutOff.set(id, null);
      conversation.become(done.conversation_id);
      signal("exchanged", done.conversation_id);
      if (hasUnseen && id) await conversation.refresh();
    } catch (error) {
      transcript.withdraw(exchange);
      await this.#recover(turn, error);
    }
  }

  /**
   * Regenerate or edit. The old exchange stays, out of sight, until a whole new reply has taken its place.
   * @param {ExchangeView} old @param {string} message @param {string} [requestId] of the attempt being retried
   * @param {Checker} [earlier] the runs of the old exchange, if it is replaced because its fix failed
   */
  async replace(old, message, requestId = newRequestId(), earlier = undefined) {
    const { banner, composer, course, transcript } = this.#view;
    const conversation = this.#conversation;
    const { id, incognito } = conversation;
    if (!old.root.isConnected) return;
    if (message !== old.question) conversation.keepEdit(old, message);
    // The pickers may have moved. The server knows a stored exchange's own choices.
    const choices = incognito ? old.choices : {};
    const turn = new Turn({ message, ...choices, ...this.#context(old), request_id: requestId });
    const exchange = transcript.begin(turn.question, old);
    if (!earlier) composer.focus();
    try {
      const checker = new Checker(turn.question, exchange, earlier);
      const done = await this.#run(turn, (name, data) => exchange.follow(name, data), checker);
      course.follow(turn.question, done);
      if (incognito ? done.stopped : done.id === old.id) {
        transcript.withdraw(exchange, old);
        return void (turn.stopping && toast(KEPT));
      }
      transcript.remove(old);
      exchange.finish(done);
      this.#check(checker, exchange, done);
      if (id) signal("exchanged", id);
    } catch (error) {
      transcript.withdraw(exchange, old);
      if (turn.stopping) return toast(KEPT);
      const retry = () => this.#inOrder(() => this.replace(old, message, requestId, earlier));
      const problem = asProblem(error);
      const reason = await reasonToSignIn(problem);
      if (reason) {
        this.#offerSignIn(reason);
      } else if (problem.status === 404) {
        await conversation.refresh();
        toast(`No new reply. ${CHANGED_ELSEWHERE}`);
      } else {
        banner.fail("No new reply, so the earlier one is kept", problem, problem.isGone ? undefined : retry);
      }
    } finally {
      await conversation.resumeEdits();
    }
  }

  /**
   * After a reload, a question that was given back may be on screen too. Sending it then takes that one's place.
   * @param {string} message @returns {Promise<boolean>} whether it did
   */
  async #resendInPlace(message) {
    // A conversation's first question was given back before the conversation had an id.
    for (const conversation of [this.#conversation.id, null]) {
      const cut = cutOff.get(conversation);
      const shown = cut && this.#view.transcript.find(({ requestId }) => requestId === cut.request_id);
      if (!shown) continue;
      cutOff.set(conversation, null);
      if (!isCarriedOnBy(cut, message)) continue;
      await this.replace(shown, message, message === shown.question ? shown.requestId : undefined);
      return true;
    }
    return false;
  }

  stop() {
    this.#turn?.stop();
    this.#view.composer.setReplying(false);
  }

  /** Where a question belongs. @param {ExchangeView} [replaced] */
  #context(replaced) {
    const { id, incognito } = this.#conversation;
    const isStrict = (replaced ?? this.#view.pickers).choices.agent_type === "strict";
    const exercise_id = isStrict ? this.exercise : undefined;
    // The server knows a stored conversation's course.
    const course_id = id ? undefined : this.#view.course.id;
    if (incognito) return { incognito, history: this.#view.transcript.turnsBefore(replaced), exercise_id, course_id };
    return { conversation_id: id ?? undefined, replaces: replaced?.id ?? undefined, exercise_id, course_id };
  }

  /**
   * Run the reply's code. If its fix fails, ask once more, unless the learner has gone on meanwhile.
   * @param {Checker} checker @param {ExchangeView} exchange @param {any} done
   */
  async #check(checker, exchange, done) {
    if (!(await checker.checkReply(done))) return;
    this.#inOrder(() => exchange.isUntouched && this.replace(exchange, exchange.question, undefined, checker));
  }

  /**
   * @param {Turn} turn @param {(name: string, data: any) => void} onEvent @param {Checker} checker
   * @param {() => Promise<void>} [first]
   */
  async #run(turn, onEvent, checker, first) {
    const { banner, composer } = this.#view;
    banner.hide();
    this.#turn = turn;
    composer.setReplying(true);
    try {
      await first?.();
      return await turn.run(onEvent, { ...(await checker.runFirst()), ...picturesFor(turn.question) });
    } finally {
      this.#turn = null;
      composer.setReplying(false);
    }
  }

  /** Find out whether a question left in flight was stored. @returns {Promise<boolean>} false if there is none */
  async #settleUnanswered() {
    const cutShort = unanswered.get();
    if (!cutShort) return false;
    await stopOnServer(cutShort.question.request_id);
    const page = await this.#conversation.open({ conversation: cutShort.conversationId, course: cutShort.question.course_id });
    if (page?.exchanges.some(({ request_id }) => request_id === cutShort.question.request_id)) {
      unanswered.clear();
      cutOff.set(cutShort.question.conversation_id ?? null, null);
      signal("exchanged", page.id);
    } else {
      this.#giveBack(cutShort.question);
    }
    return true;
  }

  /** @param {Turn} turn @param {unknown} error */
  async #recover(turn, error) {
    const conversation = this.#conversation;
    const { banner, composer, course, model } = this.#view;
    if (turn.stopping) {
      announce("Stopped.");
      // A stream that was cut does not say whether the partial reply was stored.
      if (conversation.incognito) this.#giveBack(turn.question);
      else await this.#settleUnanswered();
      return;
    }
    this.#giveBack(turn.question);
    const problem = asProblem(error);
    const reason = await reasonToSignIn(problem);
    if (reason) return this.#sendToAccount(reason, problem);
    this.#sequel = "next";
    const refusal = await course.explain(problem);
    if (refusal) return banner.inform(refusal.title, refusal.detail, "Ask outside the course", refusal.isClosed ? () => this.#leaveCourse() : undefined);
    const retry = () => {
      this.#sequel = "retry";
      composer.submit();
    };
    conversation.lost = Boolean(conversation.id) && problem.isGone;
    if (conversation.lost) {
      const detail = "Retry sends your message in a new conversation.";
      composer.moveDraft(null);
      cutOff.set(conversation.id, null);
      banner.fail("This conversation no longer exists", new Problem({ detail }), retry);
    } else {
      banner.fail("No reply, but your draft is kept", problem, retry);
      model.refresh();
    }
  }

  /** Take the draft to a new conversation that is in no course. */
  #leaveCourse() {
    const { composer, course } = this.#view;
    this.#inOrder(async () => {
      if (!this.#conversation.id) return course.show(null, "");
      const draft = composer.take();
      await this.#conversation.goTo({ conversation: null, course: "" });
      if (draft) composer.giveBack(draft);
    });
  }

  /** @param {string} reason @param {Problem} problem */
  #sendToAccount(reason, problem) {
    const conversation = this.#conversation;
    // Whoever signs in next comes back to a new conversation, so that is where the draft waits.
    if (problem.status === 401) conversation.become(null);
    // An incognito draft, or any where storage is blocked, would not survive leaving the page.
    if (!this.#view.composer.isDraftStored) return this.#offerSignIn(reason);
    carryToast(`${reason} Your message is kept.`);
    location.assign(ACCOUNT_PAGE);
  }

  /** @param {string} reason */
  #offerSignIn(reason) {
    this.#view.banner.inform("Sign in to continue", reason, "Sign in", () => location.assign(ACCOUNT_PAGE));
  }

  /** @param {import("../types.js").Question} question */
  #giveBack(question) {
    const { id, incognito } = this.#conversation;
    this.#view.composer.giveBack(question.message);
    if (incognito) return;
    unanswered.clear();
    // Nothing can be left of it if its conversation is gone.
    if (question.conversation_id && question.conversation_id !== id) return;
    // An earlier one is there only if making way for this one failed, so that this one was never sent.
    cutOff.set(id, cutOff.get(id) ?? question);
  }
}

/** @param {unknown} error */
function asProblem(error) {
  if (error instanceof Problem) return error;
  reportError(error);
  return new Problem({ detail: "The reply could not be read." });
}
