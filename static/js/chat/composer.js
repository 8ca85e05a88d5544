/** The message box: its keys, its draft, its length limit, and the Send and Stop buttons. */
import { announce } from "../announcer.js";
import { byId } from "../dom.js";
import { drafts } from "../drafts.js";
import { Tray } from "./chips.js";
import { addedTo, join, split } from "./message.js";
import { keepWithDrafts } from "./pictures.js";
import { describeLength, isComposing, isSendKey, touchScreen } from "./typing.js";

export class Composer {
  /** @type {HTMLTextAreaElement} */
  #box = byId("message");
  #send = byId("send");
  #stop = byId("stop");
  #lengthNote = byId("length-note");
  maxChars = Number(this.#box.dataset.maxChars);
  tray = new Tray(byId("attachments"), () => {
    this.#changed();
    keepWithDrafts();
  });
  isReplying = false;
  #opening = "";
  /** Whose draft is in the box; undefined while the page loads. @type {string | null | undefined} */
  #conversation;
  #incognito = false;
  /** The draft at the moment that the learner chose to go elsewhere. @type {string | null} */
  #leftBehind = null;
  #onSend;
  /** May hold a message back. @type {import("./language-offer.js").LanguageOffer | null} */
  offer = null;
  #isChecking = false;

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
      if (isComposing(event)) return;
      if (event.key === "Escape") onStop();
      if (!isSendKey(event)) return;
      event.preventDefault();
      this.submit();
    });
    addEventListener("resize", () => this.#fit());
    if (touchScreen.matches) byId("key-hint").textContent = "";
    this.#changed();
  }

  get #text() {
    return join(this.#box.value, this.tray.attached);
  }

  /** The characters that one more attachment may take, after the blank line before it. */
  get room() {
    return this.maxChars - [...this.#text].length - 2;
  }

  get isDraftStored() {
    return !this.#incognito && drafts.get(this.#conversation ?? null) === this.#text;
  }

  /** Going elsewhere can take a moment. What is typed from now on is meant for there. */
  leave() {
    this.#leftBehind ??= this.#text;
  }

  /** Put another conversation's draft in the box. @param {string | null} conversation @param {boolean} incognito */
  showDraft(conversation, incognito) {
    const left = this.#conversation === undefined ? "" : this.#leftBehind;
    this.#leftBehind = null;
    if (conversation === this.#conversation && incognito === this.#incognito) return;
    const typed = left === null ? "" : (addedTo(left, this.#text) ?? "").trimStart();
    if (typed) this.#store(left ?? "");
    this.#conversation = conversation;
    this.#incognito = incognito;
    const draft = incognito ? "" : drafts.get(conversation);
    this.#setText(draft === typed ? draft : [draft, typed].filter(Boolean).join("\n\n"));
  }

  /** What is in the box becomes this conversation's draft. @param {string | null} conversation */
  moveDraft(conversation) {
    this.#store("");
    this.#conversation = conversation;
    this.#store(this.#text);
  }

  /** Empty the box. @returns {string} what was in it */
  take() {
    const text = this.#text;
    this.#setText("");
    return text;
  }

  submit() {
    if (this.isReplying) return announce("The tutor is still replying. Press Escape to stop it.");
    if (this.tray.pending) return announce("A file is still being read.");
    if (this.#send.disabled) return announce(this.#lengthNote.textContent || "Type a message first.");
    if (this.#isChecking) return;
    this.focus();
    const message = this.#text;
    const mayGo = this.offer?.check(message);
    if (!mayGo) return this.#onSend(this.take());
    // The message stays in the box meanwhile, as a draft that a reload does not lose.
    this.#isChecking = true;
    const conversation = this.#conversation;
    mayGo.then((yes) => {
      this.#isChecking = false;
      const isStillHere = this.#leftBehind === null && (conversation ?? null) === (this.#conversation ?? null);
      const added = addedTo(message, this.#text);
      if (!yes || !isStillHere || added === null) return;
      this.#setText(added);
      this.#onSend(message);
    });
  }

  /** Return a message that got no reply, without losing what was typed since. @param {string} message */
  giveBack(message) {
    const before = (/** @type {string} */ typed) => (typed.trim() && typed !== message ? `${message}\n\n${typed}` : message);
    if (this.#leftBehind !== null) this.#leftBehind = before(this.#leftBehind);
    this.#setText(before(this.#text));
  }

  /** Begin the draft with these words, in place of the last such opening. @param {string} opening */
  openWith(opening) {
    const typed = this.#box.value;
    this.#setText(join(opening + (typed.startsWith(this.#opening) ? typed.slice(this.#opening.length) : typed), this.tray.attached));
    this.#opening = opening;
    this.#box.focus();
  }

  /** @param {boolean} replying */
  setReplying(replying) {
    if (document.activeElement === this.#stop) this.focus();
    this.isReplying = replying;
    byId("chat").toggleAttribute("data-replying", replying);
    this.#send.hidden = replying;
    this.#stop.hidden = !replying;
  }

  focus() {
    if (!touchScreen.matches) this.#box.focus();
  }

  /** @param {string} text */
  #setText(text) {
    const { words, attached } = split(text);
    this.#box.value = words;
    this.tray.show(attached);
    this.#changed();
    keepWithDrafts();
  }

  #changed() {
    const text = this.#text;
    this.offer?.hide();
    // The server counts code points, of which `length` counts some twice.
    const count = [...text].length;
    const tooLong = count > this.maxChars;
    this.#send.disabled = tooLong || !text.trim() || this.tray.pending > 0;
    this.#box.setAttribute("aria-invalid", String(tooLong));
    this.#lengthNote.textContent = describeLength(count, this.maxChars);
    this.#lengthNote.hidden = !this.#lengthNote.textContent;
    this.#store(text);
    this.#fit();
  }

  /** @param {string} text */
  #store(text) {
    if (this.#conversation !== undefined && !this.#incognito) drafts.set(this.#conversation, text);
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
