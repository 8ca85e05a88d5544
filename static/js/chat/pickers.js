/** The tutor, language and difficulty pickers, remembered in this browser. */
import { byId } from "../dom.js";
import { browserStore } from "../storage.js";

/** @typedef {import("../types.js").Choices} Choices */

// The value of the language picker's last option, which opens a text field.
const OTHER = "";

export class Pickers {
  /** @type {HTMLSelectElement} */
  #tutor = byId("tutor");
  /** @type {HTMLSelectElement} */
  #language = byId("language");
  /** @type {HTMLSelectElement} */
  #difficulty = byId("difficulty");
  /** @type {HTMLInputElement} */
  #otherLanguage = byId("other-language");
  /** False in an incognito conversation. */
  remembers = true;
  #chosenLanguage = this.#language.value;
  /** The learner's own choice, while a course allows only the strict tutor. @type {string | null} */
  #tutorSetAside = null;

  /** @param {(tutor: string) => void} onTutorChange */
  constructor(onTutorChange) {
    this.#select(browserStore.get("choices") ?? {});
    this.#tutor.addEventListener("change", () => onTutorChange(this.#tutor.value));
    this.#difficulty.addEventListener("change", () => this.show({}));
    this.#language.addEventListener("change", () => {
      if (this.#language.value !== OTHER) return this.show({ language: this.#language.value });
      this.#otherLanguage.hidden = false;
      this.#otherLanguage.focus();
    });
    this.#otherLanguage.addEventListener("blur", () => this.#closeOtherLanguage());
    this.#otherLanguage.addEventListener("keydown", (event) => {
      if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
      event.preventDefault();
      if (event.key === "Escape") this.#otherLanguage.value = "";
      this.#language.focus();
    });
  }

  /** @returns {Choices} */
  get choices() {
    return { agent_type: this.#tutor.value, language: this.#chosenLanguage, difficulty: this.#difficulty.value };
  }

  /** @param {string} language */
  labelOf(language) {
    return [...this.#language.options].find(({ value }) => value === language)?.text ?? language;
  }

  /** Select and remember these; what is left out stays as it is. @param {Partial<Choices>} choices */
  show(choices) {
    this.#select(choices);
    if (this.remembers) browserStore.set("choices", { ...this.choices, agent_type: this.#tutorSetAside ?? this.#tutor.value });
  }

  /** @param {boolean} isHeld by the conversation's course @param {string | null} storedTutor the conversation's, if it has begun */
  holdToStrict(isHeld, storedTutor) {
    if (isHeld === (this.#tutorSetAside !== null)) return;
    const tutor = storedTutor ?? this.#tutorSetAside ?? "strict";
    this.#tutorSetAside = isHeld ? this.#tutor.value : null;
    for (const option of this.#tutor.options) option.disabled = isHeld && option.value !== "strict";
    selectIfListed(this.#tutor, tutor);
  }

  /** @param {Partial<Choices>} choices */
  #select({ agent_type, language, difficulty }) {
    selectIfListed(this.#tutor, agent_type);
    selectIfListed(this.#difficulty, difficulty);
    if (language) {
      if (!selectIfListed(this.#language, language)) {
        this.#language.add(new Option(language, language, false, true), this.#language.length - 1);
      }
      this.#chosenLanguage = this.#language.value;
    }
  }

  #closeOtherLanguage() {
    this.show({ language: this.#otherLanguage.value.trim() || this.#chosenLanguage });
    this.#otherLanguage.value = "";
    this.#otherLanguage.hidden = true;
  }
}

/** @param {HTMLSelectElement} select @param {string | undefined} name an option's value or label */
function selectIfListed(select, name) {
  const wanted = String(name).toLowerCase();
  const option = [...select.options].find(
    ({ value, text, disabled }) => value !== OTHER && !disabled && [value.toLowerCase(), text.toLowerCase()].includes(wanted),
  );
  if (option) option.selected = true;
  return Boolean(option);
}
