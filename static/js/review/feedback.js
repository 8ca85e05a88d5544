/** The model's word on a typed answer, which arrives while the learner compares it with the card. */
import { Problem, send } from "../api.js";

export class Feedback {
  #asked = 0;
  #note;
  #ratings;

  /** @param {HTMLElement} note a live region @param {HTMLElement} ratings holds a button for each */
  constructor(note, ratings) {
    this.#note = note;
    this.#ratings = ratings;
  }

  /** Also disowns a call that is under way. */
  clear() {
    this.#asked += 1;
    this.#show("");
  }

  /** @param {string} cardId @param {string} answer */
  async ask(cardId, answer) {
    const turn = ++this.#asked;
    this.#show("The tutor is reading your answer. You need not wait.");
    try {
      const { feedback, rating } = await send("POST", `cards/${encodeURIComponent(cardId)}/feedback`, { answer });
      if (turn === this.#asked) this.#show(`${feedback} Suggested rating: ${rating}.`, rating);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (turn === this.#asked) this.#show(`No feedback this time. ${error.message}`);
    }
  }

  /** @param {string} text @param {string} [rating] */
  #show(text, rating) {
    this.#note.textContent = text;
    this.#note.classList.toggle("hint", !rating);
    for (const button of this.#ratings.querySelectorAll("button")) {
      button.classList.toggle("suggested", button.value === rating);
    }
  }
}
