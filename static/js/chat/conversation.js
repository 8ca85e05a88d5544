/** The open conversation: opening it, asking in it, and leaving it. */
import { announce } from "../announcer.js";
import { getJson, Problem } from "../api.js";
import { place } from "./place.js";
import { stopOnServer, Turn } from "./turn.js";
import { unanswered } from "./unanswered.js";

/** @param {string} id */
const pathOf = (id) => `conversations/${encodeURIComponent(id)}`;

export class Conversation {
  /** Null until an exchange is stored. @type {string | null} */
  id = null;
  /** @type {Turn | null} */
  #turn = null;
  // The server no longer knows the conversation on screen, so the next question starts another.
  #lost = false;
  #view;

  /**
   * @param {object} view
   * @param {import("./banner.js").Banner} view.banner
   * @param {import("./composer.js").Composer} view.composer
   * @param {import("./model-status.js").ModelStatus} view.model
   * @param {import("./pickers.js").Pickers} view.pickers
   * @param {import("./transcript.js").Transcript} view.transcript
   */
  constructor(view) {
    this.#view = view;
  }

  /** Show what this tab showed before. A reply that a reload cut short is first stopped, and so stored. */
  async resume() {
    const cutShort = unanswered.get();
    if (!cutShort?.inFlight) return this.open(place.get());
    await stopOnServer(cutShort.question.request_id);
    const page = await this.open(cutShort.conversationId);
    if (page && (page.exchanges.at(-1)?.id ?? null) !== cutShort.follows) unanswered.clear();
    else this.#giveBack(cutShort.question.message);
    return page;
  }

  /** @param {string | null} id @returns {Promise<import("../types.js").ConversationPage | null>} */
  async open(id) {
    const { banner, pickers, transcript } = this.#view;
    let page = null;
    banner.hide();
    try {
      if (id) page = await getJson(pathOf(id));
      this.#moveTo(id);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      this.#moveTo(null);
      if (!error.isGone) {
        place.set(id);
        banner.fail("Your conversation could not be loaded", error, () => this.open(id));
      }
    }
    if (page) pickers.show(page);
    transcript.show(page);
    return page;
  }

  async startNew() {
    if (this.id) place.leave();
    await this.open(null);
  }

  /** @param {string} cursor */
  async showEarlier(cursor) {
    const { banner, transcript } = this.#view;
    if (!this.id) return;
    try {
      const page = await getJson(`${pathOf(this.id)}?before=${encodeURIComponent(cursor)}`);
      // The learner may have moved to another conversation meanwhile.
      if (page.id === this.id) transcript.prepend(page);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      banner.fail("Earlier messages could not be loaded", error);
    }
  }

  /** @param {string} message */
  async ask(message) {
    const { banner, composer, pickers, transcript } = this.#view;
    if (this.#lost) await this.open(null);
    banner.hide();
    const fields = { message, ...pickers.choices, conversation_id: this.id ?? undefined };
    const turn = (this.#turn = new Turn(unanswered.begin(fields, transcript.lastId)));
    const exchange = transcript.begin(message);
    composer.setReplying(true);
    try {
      const done = await turn.run((name, data) => {
        if (name === "start") unanswered.update({ conversationId: data.conversation_id });
        exchange.follow(name, data);
      });
      unanswered.clear();
      this.#moveTo(done.conversation_id);
      transcript.finish(exchange, done);
    } catch (error) {
      transcript.withdraw(exchange);
      await this.#recover(turn, error);
    } finally {
      this.#turn = null;
      composer.setReplying(false);
    }
  }

  stop() {
    this.#turn?.stop();
    this.#view.composer.setReplying(false);
  }

  /** @param {Turn} turn @param {unknown} error */
  async #recover(turn, error) {
    const { banner, composer, model } = this.#view;
    if (turn.stopping) {
      announce("Stopped.");
      // A stream that was cut does not say whether the partial reply was stored.
      await this.resume();
      return;
    }
    this.#giveBack(turn.question.message);
    if (!(error instanceof Problem)) reportError(error);
    const problem = error instanceof Problem ? error : new Problem({ detail: "The reply could not be read." });
    const retry = () => composer.submit();
    this.#lost = Boolean(this.id) && problem.isGone;
    if (this.#lost) {
      const signedOut = problem.status === 401;
      const title = signedOut ? "Your session has ended" : "This conversation no longer exists";
      const detail = `Retry sends your message in a new conversation${signedOut ? ", as a new guest" : ""}.`;
      banner.fail(title, new Problem({ detail }), retry);
    } else {
      banner.fail("No reply, but your draft is kept", problem, retry);
      model.refresh();
    }
  }

  /** @param {string} message */
  #giveBack(message) {
    this.#view.composer.giveBack(message);
    unanswered.update({ inFlight: false });
  }

  /** @param {string | null} id */
  #moveTo(id) {
    this.id = id;
    this.#lost = false;
    place.set(id);
  }
}
