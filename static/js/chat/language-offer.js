/** Offers to switch the language picker before a message with code in another language is sent and filed. */
import { ensureSession, send } from "../api.js";
import { byId, partsOf } from "../dom.js";

// Plain sentences go out at once, without asking the server.
const MAY_HOLD_CODE = /[\n(;<={]|\b(select|delete|alter)\b/i;
// The offer is a courtesy, so a slow server does not hold the message up.
const PATIENCE_MS = 2000;

/** @typedef {{message: string, chosen: string, language: string}} Offer */

export class LanguageOffer {
  #root = byId("language-offer");
  #parts = partsOf(this.#root);
  /** The one on show. @type {Offer | null} */
  #offer = null;
  /** The last message that was answered for, so that a retry is not asked about. */
  #settled = "";
  /** The server knows what a stored conversation has declined. These are an incognito one's. @type {Set<string>} */
  #declined = new Set();
  #view;
  #conversation;

  /** @param {import("./conversation.js").Conversation} conversation @param {import("./conversation.js").View} view */
  constructor(conversation, view) {
    this.#conversation = conversation;
    this.#view = view;
    this.#parts.keep.addEventListener("click", () => view.composer.submit());
    this.#parts.switch.addEventListener("click", () => {
      view.pickers.show({ language: this.#offer?.language });
      view.composer.submit();
    });
    byId("language").addEventListener("change", () => this.hide());
  }

  /**
   * Sending the same message again declines the offer.
   * @param {string} message @returns {Promise<boolean> | null} whether it may go; null if it may go at once
   */
  check(message) {
    const offer = this.#offer;
    const chosen = this.#view.pickers.choices.language;
    this.hide();
    if (this.#view.transcript.isEmpty) this.#declined.clear();
    if (offer?.message === message) {
      this.#settled = message;
      if (offer.chosen === chosen) this.#declined.add(`${chosen} ${offer.language}`);
      return null;
    }
    const isRetry = message === this.#settled;
    this.#settled = isRetry ? message : "";
    return isRetry || !MAY_HOLD_CODE.test(message) ? null : this.#ask(message, chosen);
  }

  hide() {
    this.#offer = null;
    this.#root.hidden = true;
  }

  /** @param {string} message @param {string} chosen */
  async #ask(message, chosen) {
    const { id, incognito, lost } = this.#conversation;
    const body = { message, language: chosen, conversation_id: (!lost && id) || undefined };
    // Whatever is wrong, sending the message will meet it too, and explain it.
    const asked = ensureSession()
      .then(() => send("POST", "chat/language", body))
      .catch(() => null);
    const found = await Promise.race([asked, new Promise((resolve) => setTimeout(resolve, PATIENCE_MS))]);
    const language = found?.suggested_language;
    if (!language || (incognito && this.#declined.has(`${chosen} ${language}`))) return true;
    if (id === this.#conversation.id) this.#show({ message, chosen, language });
    return false;
  }

  /** @param {Offer} offer */
  #show(offer) {
    const [chosen, other] = [offer.chosen, offer.language].map((language) => this.#view.pickers.labelOf(language));
    this.#offer = offer;
    this.#root.hidden = false;
    this.#parts.title.textContent = `This looks like ${other}.`;
    this.#parts.detail.textContent = `Switch, or the tutor will treat it as ${chosen}.`;
    this.#parts.switch.textContent = `Switch to ${other} and send`;
    this.#parts.keep.textContent = `Keep ${chosen}`;
    this.#parts.switch.focus();
  }
}
