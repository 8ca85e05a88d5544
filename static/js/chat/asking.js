/** Asking in the open conversation, asking again, and what happens when no reply comes. */
import { announce } from "../announcer.js";
import { Problem } from "../api.js";
import { signal } from "../signals.js";
import { carryToast, toast } from "../toast.js";
import { ACCOUNT_PAGE, reasonToSignIn } from "./access.js";
import { place } from "./place.js";
import { stopOnServer, Turn } from "./turn.js";
import { newRequestId, unanswered } from "./unanswered.js";

/** @typedef {import("./exchange-view.js").ExchangeView} ExchangeView */

const KEPT = "Stopped. The earlier reply is kept.";

export class Asking {
  /** From sending a question until its reply, or its failure, has been dealt with. */
  isBusy = false;
  /** @type {Turn | null} */
  #turn = null;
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
  }

  /** Show what this tab showed before. A reply that a reload cut short is first stopped, and so stored. */
  async resume() {
    const [wanted, wasLinkedTo] = [place.get(), place.wasLinkedTo()];
    const wasCutShort = await this.#settleUnanswered();
    if (!wasCutShort || wasLinkedTo || wanted.incognito) await this.#conversation.open(wanted);
  }

  /** @param {string} message */
  async ask(message) {
    const conversation = this.#conversation;
    const { pickers, transcript } = this.#view;
    if (conversation.lost) await conversation.open({ conversation: null });
    const fields = { message, ...pickers.choices, ...this.#context() };
    const { incognito } = conversation;
    const turn = new Turn(
      incognito ? { ...fields, request_id: newRequestId() } : unanswered.begin(fields, transcript.lastId),
    );
    const exchange = transcript.begin(message);
    this.isBusy = true;
    try {
      const done = await this.#run(turn, (name, data) => {
        if (name === "start" && !incognito) unanswered.update({ conversationId: data.conversation_id });
        exchange.follow(name, data);
      });
      exchange.finish(done);
      if (incognito) return;
      unanswered.clear();
      conversation.become(done.conversation_id);
      signal("exchanged", done.conversation_id);
    } catch (error) {
      transcript.withdraw(exchange);
      await this.#recover(turn, error);
    } finally {
      this.isBusy = false;
    }
  }

  /**
   * Regenerate or edit. The old exchange stays, out of sight, until a whole new reply has taken its place.
   * @param {ExchangeView} old @param {string} message @param {string} [requestId] of the attempt being retried
   */
  async replace(old, message, requestId = newRequestId()) {
    const { banner, composer, pickers, transcript } = this.#view;
    const { id, incognito } = this.#conversation;
    if (!old.root.isConnected) return;
    const turn = new Turn({ message, ...pickers.choices, ...this.#context(old), request_id: requestId });
    const exchange = transcript.begin(message, old);
    composer.focus();
    try {
      const done = await this.#run(turn, (name, data) => exchange.follow(name, data));
      if (incognito ? done.stopped : done.id === old.id) {
        transcript.withdraw(exchange, old);
        return toast(KEPT);
      }
      transcript.remove(old);
      exchange.finish(done);
      if (id) signal("exchanged", id);
    } catch (error) {
      transcript.withdraw(exchange, old);
      if (turn.stopping) return toast(KEPT);
      const retry = () => this.#inOrder(() => this.replace(old, message, requestId));
      const problem = asProblem(error);
      const reason = await reasonToSignIn(problem);
      if (reason) this.#offerSignIn(reason);
      else banner.fail("No new reply, so the earlier one is kept", problem, problem.isGone ? undefined : retry);
    }
  }

  stop() {
    this.#turn?.stop();
    this.#view.composer.setReplying(false);
  }

  /** Where a question belongs. @param {ExchangeView} [replaced] */
  #context(replaced) {
    const { id, incognito } = this.#conversation;
    if (incognito) return { incognito, history: this.#view.transcript.turnsBefore(replaced) };
    return { conversation_id: id ?? undefined, replaces: replaced?.id ?? undefined };
  }

  /** @param {Turn} turn @param {(name: string, data: any) => void} onEvent */
  async #run(turn, onEvent) {
    const { banner, composer } = this.#view;
    banner.hide();
    this.#turn = turn;
    composer.setReplying(true);
    try {
      return await turn.run(onEvent);
    } finally {
      this.#turn = null;
      composer.setReplying(false);
    }
  }

  /** Find out whether a question left in flight was stored. @returns {Promise<boolean>} false if there is none */
  async #settleUnanswered() {
    const cutShort = unanswered.get();
    if (!cutShort?.inFlight) return false;
    await stopOnServer(cutShort.question.request_id);
    const page = await this.#conversation.open({ conversation: cutShort.conversationId });
    if (page && (page.exchanges.at(-1)?.id ?? null) !== cutShort.follows) {
      unanswered.clear();
      signal("exchanged", page.id);
    } else {
      this.#giveBack(cutShort.question.message);
    }
    return true;
  }

  /** @param {Turn} turn @param {unknown} error */
  async #recover(turn, error) {
    const conversation = this.#conversation;
    const { banner, composer, model } = this.#view;
    if (turn.stopping) {
      announce("Stopped.");
      // A stream that was cut does not say whether the partial reply was stored.
      if (conversation.incognito) this.#giveBack(turn.question.message);
      else await this.#settleUnanswered();
      return;
    }
    this.#giveBack(turn.question.message);
    const problem = asProblem(error);
    const reason = await reasonToSignIn(problem);
    if (reason) return this.#sendToAccount(reason, problem);
    const retry = () => composer.submit();
    conversation.lost = Boolean(conversation.id) && problem.isGone;
    if (conversation.lost) {
      const signedOut = problem.status === 401;
      const title = signedOut ? "Your session has ended" : "This conversation no longer exists";
      const detail = `Retry sends your message in a new conversation${signedOut ? ", as a new guest" : ""}.`;
      composer.moveDraft(null);
      banner.fail(title, new Problem({ detail }), retry);
    } else {
      banner.fail("No reply, but your draft is kept", problem, retry);
      model.refresh();
    }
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

  /** @param {string} message */
  #giveBack(message) {
    this.#view.composer.giveBack(message);
    if (!this.#conversation.incognito) unanswered.update({ inFlight: false });
  }
}

/** @param {unknown} error */
function asProblem(error) {
  if (error instanceof Problem) return error;
  reportError(error);
  return new Problem({ detail: "The reply could not be read." });
}
