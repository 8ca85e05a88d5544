/** The list of exchanges on screen, or the welcome when there are none. */
import { byId } from "../dom.js";
import { Autoscroll } from "./autoscroll.js";
import { ExchangeView } from "./exchange-view.js";

/** @typedef {import("../types.js").ConversationPage} ConversationPage */

// As many as the server takes as an incognito conversation's history.
const HISTORY_TURNS = 200;
// With these, a request stays within the server's 4 MB in any script.
const HISTORY_CHARS = 600_000;
// The task is set within these.
const OPENING_TURNS = 2;

export class Transcript {
  /** The cursor for the exchanges before those shown. @type {string | null} */
  earlier = null;
  /** Oldest first. @type {ExchangeView[]} */
  #exchanges = [];
  #list = byId("exchanges");
  #earlierButton = byId("earlier");
  #scroll = new Autoscroll(byId("scroller"), byId("to-latest"));
  #actions;

  /** @param {() => Promise<unknown>} onEarlier @param {import("./exchange-view.js").Actions} actions */
  constructor(onEarlier, actions) {
    this.#actions = actions;
    this.#earlierButton.addEventListener("click", async () => {
      const first = this.#exchanges[0];
      this.#earlierButton.disabled = true;
      await onEarlier();
      this.#earlierButton.disabled = false;
      this.#exchanges[this.#exchanges.indexOf(first) - 1]?.root.focus({ preventScroll: true });
    });
  }

  /** @param {(exchange: ExchangeView) => boolean} isWanted */
  find(isWanted) {
    return this.#exchanges.find(isWanted);
  }

  get isEmpty() {
    return !this.#exchanges.length;
  }

  /** @param {ConversationPage | null} page */
  show(page) {
    this.#exchanges = this.#viewsOf(page);
    this.#list.replaceChildren(...this.#exchanges.map(({ root }) => root));
    this.#setEarlier(page?.earlier ?? null);
    this.#showEnd();
  }

  /** @param {ConversationPage} page */
  prepend(page) {
    const exchanges = this.#viewsOf(page);
    this.#exchanges.unshift(...exchanges);
    this.#scroll.holdPosition(() => {
      this.#list.prepend(...exchanges.map(({ root }) => root));
      this.#setEarlier(page.earlier);
    });
  }

  /** @param {import("../types.js").Question} question @param {ExchangeView} [replaced] is hidden meanwhile */
  begin(question, replaced) {
    const exchange = ExchangeView.asked(question, this.#actions);
    const position = replaced ? this.#exchanges.indexOf(replaced) + 1 : this.#exchanges.length;
    const next = this.#exchanges[position];
    this.#exchanges.splice(position, 0, exchange);
    this.#list.insertBefore(exchange.root, next?.root ?? null);
    if (replaced) replaced.root.hidden = true;
    if (next) this.#scroll.reveal(exchange.root);
    else this.#showEnd();
    return exchange;
  }

  /**
   * Take away an exchange that is not known to be stored.
   * @param {ExchangeView} exchange @param {ExchangeView} [replaced] comes back
   */
  withdraw(exchange, replaced) {
    this.remove(exchange);
    if (replaced) replaced.root.hidden = false;
    else this.#showEnd();
  }

  /** @param {ExchangeView} exchange */
  remove(exchange) {
    this.#exchanges = this.#exchanges.filter((other) => other !== exchange);
    exchange.root.remove();
  }

  /** Take a deleted exchange off the screen, and from under the replies that drew on it. @param {string} id */
  forget(id) {
    const position = this.#exchanges.findIndex((exchange) => exchange.id === id);
    for (const exchange of this.#exchanges) exchange.dropMemories((memory) => memory.id === id);
    if (position < 0) return;
    this.remove(this.#exchanges[position]);
    const neighbour = this.#exchanges[position] ?? this.#exchanges.at(-1);
    (neighbour?.root ?? byId("scroller")).focus({ preventScroll: true });
  }

  /** @param {string} id of a deleted conversation, which replies here may have drawn on */
  forgetConversation(id) {
    for (const exchange of this.#exchanges) exchange.dropMemories((memory) => memory.conversation_id === id);
  }

  /** @param {string} id @returns {boolean} false if that exchange is not on screen */
  highlight(id) {
    const root = this.#exchanges.find((exchange) => exchange.id === id)?.root;
    if (!root) return false;
    root.classList.add("highlighted");
    this.#scroll.reveal(root);
    root.focus({ preventScroll: true });
    return true;
  }

  /** @param {ExchangeView} [exchange] without one, the latest turns */
  turnsBefore(exchange) {
    const before = exchange ? this.#exchanges.slice(0, this.#exchanges.indexOf(exchange)) : this.#exchanges;
    const answered = before.filter(({ answer }) => answer.trim());
    const turns = answered.map(({ question, answer }) => ({ question, answer }));
    let chars = turns.reduce((sum, { question, answer }) => sum + question.length + answer.length, 0);
    while (turns.length > HISTORY_TURNS || chars > HISTORY_CHARS) {
      const [{ question, answer }] = turns.splice(Math.min(OPENING_TURNS, turns.length - 1), 1);
      chars -= question.length + answer.length;
    }
    return turns;
  }

  /** @param {ConversationPage | null} page */
  #viewsOf(page) {
    return (page?.exchanges ?? []).map((exchange) => ExchangeView.stored(exchange, this.#actions));
  }

  /** @param {string | null} cursor */
  #setEarlier(cursor) {
    this.earlier = cursor;
    this.#earlierButton.hidden = !cursor;
  }

  #showEnd() {
    byId("chat").dataset.view = this.isEmpty ? "empty" : "exchanges";
    if (this.isEmpty) this.#scroll.toTop();
    else this.#scroll.follow();
  }
}
