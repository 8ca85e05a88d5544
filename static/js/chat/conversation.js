/** The open conversation: opening it, paging through it, and leaving it. */
import { getJson, Problem } from "../api.js";
import { byId } from "../dom.js";
import { drafts, edits } from "../drafts.js";
import { toast } from "../toast.js";
import { ACCOUNT_PAGE, reasonToSignIn } from "./access.js";
import { place } from "./place.js";

/**
 * @typedef {object} View
 * @property {import("./banner.js").Banner} banner
 * @property {import("./composer.js").Composer} composer
 * @property {import("./course-line.js").CourseLine} course
 * @property {import("./model-status.js").ModelStatus} model
 * @property {import("./pickers.js").Pickers} pickers
 * @property {import("./transcript.js").Transcript} transcript
 */

/** @param {string} id */
const pathOf = (id) => `conversations/${encodeURIComponent(id)}`;

export class Conversation {
  /** Null until an exchange is stored. @type {string | null} */
  id = null;
  incognito = false;
  /** The server no longer knows the conversation on screen, so the next question starts another. */
  lost = false;
  // Counts openings, so that a page which arrives after the learner has moved on is dropped.
  #visit = 0;
  #view;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
  }

  /**
   * @param {import("./place.js").Place} wanted
   * @returns {Promise<import("../types.js").ConversationPage | null>}
   */
  async open(wanted) {
    const { banner, composer, course, pickers, transcript } = this.#view;
    let page = null;
    let failure = null;
    this.#visit += 1;
    banner.hide();
    try {
      if (wanted.conversation) page = await getJson(pathOf(wanted.conversation));
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      failure = error;
    }
    await course.ready;
    this.incognito = Boolean(wanted.incognito);
    byId("chat").toggleAttribute("data-incognito", this.incognito);
    pickers.remembers = !this.incognito;
    course.show(page, wanted.course);
    this.#moveTo(page?.id ?? null);
    composer.showDraft(this.id, this.incognito);
    if (page) pickers.show(page);
    transcript.show(page);
    if (failure) await this.#explain(failure, wanted);
    // Not awaited: paging far back must not hold up a question.
    else if (page && wanted.exchange) this.#reveal(wanted.exchange).catch(reportError);
    this.resumeEdits().catch(reportError);
    return page;
  }

  /** Show the conversation as the server has it now. */
  async refresh() {
    if (!this.id) return;
    const { pickers } = this.#view;
    const { choices } = pickers;
    await this.open({ conversation: this.id });
    pickers.show(choices);
  }

  /**
   * Keep a question's new wording until a reply to it is stored, whatever becomes of the page.
   * @param {import("./exchange-view.js").ExchangeView} exchange @param {string | null} message
   */
  keepEdit({ id, createdAt, question }, message) {
    if (!this.id || !id) return;
    edits.set(this.id, id, message?.trim() && message !== question ? { id, createdAt, message } : null);
  }

  /** Put each kept wording back in its exchange's editor or, if the exchange is gone, in the message box. */
  async resumeEdits() {
    const { composer, transcript } = this.#view;
    const [conversation, visit] = [this.id, this.#visit];
    if (!conversation) return;
    for (const { id, createdAt, message } of edits.get(conversation)) {
      const find = () =>
        transcript.find((shown) => shown.id === id) ?? transcript.find((shown) => shown.createdAt === createdAt);
      const isPassed = () => transcript.find((shown) => Date.parse(shown.createdAt) < Date.parse(createdAt));
      while (!find() && !isPassed() && transcript.earlier) {
        if (!(await this.showEarlier()) || visit !== this.#visit) return;
      }
      const exchange = find();
      edits.set(conversation, id, null);
      if (!exchange) composer.giveBack(message);
      else if (exchange.question !== message) {
        exchange.edit(message);
        this.keepEdit(exchange, message);
      }
    }
  }

  /** Open something else, with a way back. @param {import("./place.js").Place} wanted */
  async goTo(wanted) {
    if (wanted.conversation !== this.id || Boolean(wanted.incognito) !== this.incognito) place.leave();
    await this.open(wanted);
  }

  /** What is on screen, and the draft with it, now belongs to this conversation. @param {string | null} id */
  become(id) {
    this.#moveTo(id);
    this.#view.composer.moveDraft(id);
  }

  /** @returns {Promise<boolean>} whether there were earlier exchanges, and they are now shown */
  async showEarlier() {
    const { banner, transcript } = this.#view;
    const [visit, cursor] = [this.#visit, transcript.earlier];
    if (!this.id || !cursor) return false;
    try {
      const page = await getJson(`${pathOf(this.id)}?before=${encodeURIComponent(cursor)}`);
      if (visit !== this.#visit) return false;
      if (cursor === transcript.earlier) transcript.prepend(page);
      return true;
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      banner.fail("Earlier messages could not be loaded", error);
      return false;
    }
  }

  /** @param {string} exchange */
  async #reveal(exchange) {
    const { transcript } = this.#view;
    const visit = this.#visit;
    if (transcript.highlight(exchange)) return;
    // Asked first, or a forgotten exchange would be looked for through the whole conversation.
    const isHere = await getJson(`memories/${encodeURIComponent(exchange)}`).then(
      (memory) => memory.conversation_id === this.id,
      (error) => !error.isGone,
    );
    if (visit !== this.#visit) return;
    if (!isHere) return toast("That exchange is no longer in this conversation.");
    while (await this.showEarlier()) if (transcript.highlight(exchange)) return;
  }

  /** @param {Problem} problem @param {import("./place.js").Place} wanted */
  async #explain(problem, wanted) {
    const { banner } = this.#view;
    const reason = await reasonToSignIn(problem);
    if (reason) {
      banner.inform("Sign in to continue", reason, "Sign in", () => location.assign(ACCOUNT_PAGE));
    } else if (!problem.isGone) {
      place.set(wanted);
      banner.fail("Your conversation could not be loaded", problem, () => this.open(wanted));
    } else if (wanted.conversation) {
      const unsent = [drafts.get(wanted.conversation), ...edits.get(wanted.conversation).map(({ message }) => message)];
      for (const message of unsent.filter(Boolean)) this.#view.composer.giveBack(message);
      drafts.discard(wanted.conversation);
      if (wanted.exchange) toast("That conversation no longer exists.");
    }
  }

  /** @param {string | null} id */
  #moveTo(id) {
    this.id = id;
    this.lost = false;
    place.set({ conversation: id, incognito: this.incognito });
  }
}
