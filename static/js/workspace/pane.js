/** The room beside the chat holds one pane at a time, and a reload brings back the one that it held. */
import { place } from "../chat/place.js";
import { learnerTabStore } from "../identity.js";

const SHOWN = "pane";
const GOES_TO_CHAT = "#sidebar a, #new-conversation, #new-conversation-compact, #incognito";
/** Where there is room for only one of the chat and a pane. runner.css has the same width. */
const narrow = matchMedia("(max-width: 52rem)");
// Asked before the chat rewrites the address.
const wasLinkedTo = place.wasLinkedTo();

/** @type {Pane | null} */
let shown = null;

// On a phone, whoever picks a conversation wants to see it.
document.addEventListener("click", ({ target }) => {
  if (target instanceof Element && target.closest(GOES_TO_CHAT)) shown?.makeWayForChat();
});

export class Pane {
  #root;
  #onHide;

  /** @param {HTMLElement} root @param {() => void} onHide */
  constructor(root, onHide) {
    this.#root = root;
    this.#onHide = onHide;
  }

  /** Whether to show it as the page loads. On a phone it would cover the conversation that a link has asked for. */
  get wasShown() {
    return !shown && learnerTabStore.get(SHOWN) === this.#root.id && !(wasLinkedTo && narrow.matches);
  }

  show() {
    if (shown !== this) shown?.hide();
    shown = this;
    this.#root.hidden = false;
    learnerTabStore.set(SHOWN, this.#root.id);
  }

  hide() {
    if (shown !== this) return;
    shown = null;
    this.#onHide();
    this.#root.hidden = true;
    learnerTabStore.set(SHOWN, null);
  }

  makeWayForChat() {
    if (narrow.matches) this.hide();
  }
}
