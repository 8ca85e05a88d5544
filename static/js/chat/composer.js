/** The message box: its keys, its draft, its length limit, and the Send and Stop buttons. */
import { announce } from "../announcer.js";
import { byId } from "../dom.js";
import { tabStore } from "../storage.js";

// Safari ends a composition before it reports the Enter that confirmed it, and leaves only this code.
const INPUT_METHOD_KEY_CODE = 229;
const SHOW_COUNT_FROM = 0.9;

// An on-screen keyboard has no Shift+Enter, and covers half the page when the box takes the focus.
const touchScreen = matchMedia("(pointer: coarse)");

export class Composer {
  /** @type {HTMLTextAreaElement} */
  #box = byId("message");
  #send = byId("send");
  #stop = byId("stop");
  #lengthNote = byId("length-note");
  #maxChars = Number(this.#box.dataset.maxChars);
  #replying = false;
  #opening = "";
  #onSend;

  /** @param {{onSend: (message: string) => void, onStop: () => void}} listeners */
  constructor({ onSend, onStop }) {
    this.#onSend = onSend;
    byId("composer").addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      this.submit();
    });
    // Stop takes the place of Send, so the second half of a double click would land on it.
    this.#stop.addEventListener("click", (/** @type {MouseEvent} */ event) => event.detail < 2 && onStop());
    this.#box.addEventListener("input", () => this.#changed());
    this.#box.addEventListener("keydown", (event) => {
      if (event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE) return;
      if (event.key === "Escape") onStop();
      if (!isSendKey(event)) return;
      event.preventDefault();
      this.submit();
    });
    addEventListener("resize", () => this.#fit());
    if (touchScreen.matches) byId("key-hint").textContent = "";
    this.#setText(this.#box.value || tabStore.get("draft") || "");
  }

  submit() {
    const message = this.#box.value;
    if (this.#replying) return announce("The tutor is still replying. Press Escape to stop it.");
    if (this.#send.disabled) return announce(this.#lengthNote.textContent || "Type a message first.");
    this.focus();
    this.#setText("");
    this.#onSend(message);
  }

  /** Return a message that got no reply, without losing what was typed since. @param {string} message */
  giveBack(message) {
    const typed = this.#box.value;
    this.#setText(typed.trim() && typed !== message ? `${message}\n\n${typed}` : message);
  }

  /** Begin the draft with these words, in place of the last such opening. @param {string} opening */
  openWith(opening) {
    const typed = this.#box.value;
    this.#setText(opening + (typed.startsWith(this.#opening) ? typed.slice(this.#opening.length) : typed));
    this.#opening = opening;
    this.#box.focus();
  }

  /** @param {boolean} replying */
  setReplying(replying) {
    if (document.activeElement === this.#stop) this.focus();
    this.#replying = replying;
    this.#send.hidden = replying;
    this.#stop.hidden = !replying;
  }

  focus() {
    if (!touchScreen.matches) this.#box.focus();
  }

  /** @param {string} text */
  #setText(text) {
    this.#box.value = text;
    this.#changed();
  }

  #changed() {
    const text = this.#box.value;
    // The server counts code points, of which `length` counts some twice.
    const count = [...text].length;
    const tooLong = count > this.#maxChars;
    this.#send.disabled = tooLong || !text.trim();
    this.#box.setAttribute("aria-invalid", String(tooLong));
    this.#lengthNote.textContent = describeLength(count, this.#maxChars);
    this.#lengthNote.hidden = !this.#lengthNote.textContent;
    tabStore.set("draft", text || null);
    this.#fit();
  }

  #fit() {
    // Holding the form's height while measuring keeps the conversation above from jumping.
    const form = byId("composer");
    form.style.minHeight = `${form.offsetHeight}px`;
    this.#box.style.height = "auto";
    this.#box.style.height = `${this.#box.scrollHeight}px`;
    form.style.minHeight = "";
  }
}

/** @param {KeyboardEvent} event */
function isSendKey(event) {
  if (event.key !== "Enter") return false;
  return event.ctrlKey || event.metaKey || !(event.shiftKey || event.altKey || touchScreen.matches);
}

/** @param {number} count @param {number} limit */
function describeLength(count, limit) {
  if (count < limit * SHOW_COUNT_FROM) return "";
  const used = `${count.toLocaleString("en")} of ${limit.toLocaleString("en")} characters.`;
  return count > limit ? `${used} That is too long to send: keep the part your question is about.` : used;
}
