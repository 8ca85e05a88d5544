/** The card on screen: its front, the learner's answer, its back, and the form that rewords it. */
import { showDate } from "../dates.js";
import { byId, partsOf } from "../dom.js";
import { exchangeAddress } from "../navigation.js";
import { Feedback } from "./feedback.js";

/**
 * @typedef {object} Card
 * @property {string} id its exchange's
 * @property {string | null} conversation_id
 * @property {string[]} concepts
 * @property {string} created_at
 * @property {string} due
 * @property {string} front
 * @property {string} back
 * @property {string} front_html
 * @property {string} back_html
 * @property {string | null} own_words what the learner said on solving it
 *
 * @typedef {object} Actions
 * @property {(card: Card, rating: string, answer: string) => void} onRate
 * @property {(card: Card, changes: {front?: string, back?: string}) => void} onReword
 * @property {(card: Card) => void} onDrop
 */

const SIDES = /** @type {const} */ (["front", "back"]);

export class CardView {
  /** @type {HTMLElement} */
  root = byId("card");
  #parts = partsOf(this.root);
  /** @type {Card} */
  #card;
  #feedback = new Feedback(this.#parts.feedback, this.#parts.ratings);
  #getsFeedback = false;

  /** @param {Actions} actions */
  constructor({ onRate, onReword, onDrop }) {
    const { answer, attempt, drop, edit, editor, ratings } = this.#parts;
    attempt.addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#turnOver();
    });
    answer.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) attempt.requestSubmit();
    });
    for (const button of ratings.children) {
      button.addEventListener("click", () => onRate(this.#card, button.value, answer.value));
    }
    addEventListener("keydown", (event) => this.#rateByKey(event));
    drop.addEventListener("click", () => onDrop(this.#card));
    edit.addEventListener("click", () => this.#openEditor());
    editor.addEventListener("reset", () => this.#closeEditor());
    editor.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
      if (event.key === "Escape" && !event.isComposing) this.#closeEditor();
    });
    editor.addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      // A side that was left alone goes on following its problem.
      const changed = SIDES.filter((side) => editor.elements[side].value !== this.#card[side]);
      if (!changed.length) return this.#closeEditor();
      onReword(this.#card, Object.fromEntries(changed.map((side) => [side, editor.elements[side].value])));
    });
  }

  /** @param {Card} card @param {boolean} getsFeedback on a typed answer */
  show(card, getsFeedback) {
    const parts = this.#parts;
    this.#fill(card);
    this.#setEditing(false);
    this.#getsFeedback = getsFeedback;
    this.#feedback.clear();
    parts.answer.value = "";
    parts.turned.hidden = true;
    parts.attempt.hidden = this.root.hidden = false;
  }

  /** @param {number} left how many are due, with this one */
  showLeft(left) {
    this.#parts.left.textContent = `${left} to review`;
  }

  /** Keeps the answer typed so far, and the side that is up. @param {Card} card */
  showReworded(card) {
    this.#fill(card);
    this.#feedback.clear();
    this.#closeEditor();
  }

  /** The heading, not the answer box: a rating key pressed twice must not type into the next card. */
  focus() {
    this.#parts.left.focus({ preventScroll: true });
  }

  /** @param {Card} card */
  #fill(card) {
    const parts = this.#parts;
    this.#card = card;
    parts.front.innerHTML = card.front_html;
    parts.back.innerHTML = card.back_html;
    // Long lines scroll sideways, which a keyboard can do only with the focus inside.
    for (const pre of this.root.querySelectorAll("pre")) pre.tabIndex = 0;
    parts.concepts.textContent = card.concepts.map((concept) => `${concept} · `).join("");
    parts.words.textContent = card.own_words;
    parts.solved.hidden = !card.own_words || parts.back.textContent.includes(card.own_words);
    parts.source.href = exchangeAddress(card.id, card.conversation_id);
    showDate(parts.asked, card.created_at);
  }

  #turnOver() {
    const { answer, attempt, given, turned } = this.#parts;
    given.textContent = answer.value.trim() || "You left it blank.";
    given.classList.toggle("hint", !answer.value.trim());
    attempt.hidden = true;
    turned.hidden = false;
    turned.focus();
    if (this.#getsFeedback && answer.value.trim()) this.#feedback.ask(this.#card.id, answer.value);
  }

  /** @param {KeyboardEvent} event */
  #rateByKey(event) {
    const { ratings } = this.#parts;
    if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || !ratings.offsetParent) return;
    if (event.target instanceof Element && event.target.closest("input, textarea, dialog")) return;
    [...ratings.children].find((button) => button.getAttribute("aria-keyshortcuts") === event.key)?.click();
  }

  #openEditor() {
    const { elements } = this.#parts.editor;
    for (const side of SIDES) elements[side].value = this.#card[side];
    this.#setEditing(true);
    elements.front.focus();
  }

  #closeEditor() {
    this.#setEditing(false);
    this.#parts.edit.focus();
  }

  /** @param {boolean} editing */
  #setEditing(editing) {
    const { editor, faces, tools } = this.#parts;
    editor.hidden = !editing;
    faces.hidden = tools.hidden = editing;
  }
}
