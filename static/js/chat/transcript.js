/** The list of exchanges on screen, or the welcome when there are none. */
import { byId } from "../dom.js";
import { Autoscroll } from "./autoscroll.js";
import { ExchangeView } from "./exchange-view.js";

/** @typedef {import("../types.js").ConversationPage} ConversationPage */

export class Transcript {
  /** The id of the newest stored exchange. @type {string | null} */
  lastId = null;
  /** The cursor for the exchanges before those shown. @type {string | null} */
  #earlier = null;
  #list = byId("exchanges");
  #earlierButton = byId("earlier");
  #scroll = new Autoscroll(byId("scroller"), byId("to-latest"));

  /** @param {(cursor: string) => Promise<void>} onEarlier */
  constructor(onEarlier) {
    this.#earlierButton.addEventListener("click", async () => {
      this.#earlierButton.disabled = true;
      if (this.#earlier) await onEarlier(this.#earlier);
      this.#earlierButton.disabled = false;
    });
  }

  /** @param {ConversationPage | null} page */
  show(page) {
    this.#list.replaceChildren(...(page?.exchanges ?? []).map(ExchangeView.stored));
    this.lastId = page?.exchanges.at(-1)?.id ?? null;
    this.#setEarlier(page?.earlier ?? null);
    this.#showEnd();
  }

  /** @param {ConversationPage} page */
  prepend(page) {
    const exchanges = page.exchanges.map(ExchangeView.stored);
    this.#scroll.holdPosition(() => {
      this.#list.prepend(...exchanges);
      this.#setEarlier(page.earlier);
    });
    exchanges.at(-1)?.focus({ preventScroll: true });
  }

  /** @param {string} message */
  begin(message) {
    const exchange = ExchangeView.asked(message);
    this.#list.append(exchange.root);
    this.#showEnd();
    return exchange;
  }

  /** @param {ExchangeView} exchange @param {any} done the stream's last event */
  finish(exchange, done) {
    this.lastId = done.id;
    exchange.finish(done);
  }

  /** Take away an exchange that is not known to be stored. @param {ExchangeView} exchange */
  withdraw(exchange) {
    exchange.root.remove();
    this.#showEnd();
  }

  /** @param {string | null} cursor */
  #setEarlier(cursor) {
    this.#earlier = cursor;
    this.#earlierButton.hidden = !cursor;
  }

  #showEnd() {
    const isEmpty = !this.#list.hasChildNodes();
    byId("chat").dataset.view = isEmpty ? "empty" : "exchanges";
    byId("new-conversation").hidden = isEmpty;
    if (isEmpty) this.#scroll.toTop();
    else this.#scroll.follow();
  }
}
