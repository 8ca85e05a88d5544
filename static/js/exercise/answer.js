/** Where the learner answers: in the editor, by ordering lines, or with a prediction. What is unfinished is kept. */
import { partsOf } from "../dom.js";
import { learnerStore } from "../identity.js";
import { MAIN_FILES } from "../runner/languages.js";
import { FileEditor } from "../workspace/file-editor.js";
import { Project } from "../workspace/project.js";
import { Lines } from "./lines.js";
import { isOver } from "./types.js";

/** @typedef {import("./types.js").Exercise} Exercise */

/** @param {string} id */
const keyOf = (id) => `exercise.${id}`;

/** @param {string} id of an exercise */
export const discardDraft = (id) => learnerStore.set(keyOf(id), null);

/** @param {string} text */
const sortedLines = (text) => text.split("\n").sort().join("\n");

export class Answer {
  /** @type {Exercise | null} */
  #exercise = null;
  #project = new Project();
  #parts;
  #editor;
  #lines;

  /** @param {HTMLElement} root @param {() => void} onChange */
  constructor(root, onChange) {
    const parts = partsOf(root);
    const changed = () => {
      const exercise = this.#exercise;
      // Kept any longer, a finished answer would begin the next attempt.
      if (exercise && !isOver(exercise)) learnerStore.set(keyOf(exercise.id), this.text);
      onChange();
    };
    this.#parts = parts;
    this.#editor = new FileEditor(parts.editor, this.#project);
    this.#lines = new Lines(parts.ordering, () => this.#project.edit(this.#project.files[0].name, this.#lines.text));
    this.#project.onChange(changed);
    parts.prediction.addEventListener("input", changed);
  }

  /** What is checked. @returns {string} */
  get text() {
    return this.#exercise?.kind === "predict" ? this.#parts.prediction.value : this.code;
  }

  /** What is run. */
  get code() {
    return this.#project.openFile?.text ?? "";
  }

  /** @param {Exercise} exercise */
  open(exercise) {
    const { id, kind, starter, attempt } = exercise;
    const draft = isOver(exercise) ? null : learnerStore.get(keyOf(id));
    /** @type {string | undefined} */
    const begun = draft ?? (attempt?.answer || undefined);
    // The exercise may have been rewritten since.
    const fits = kind !== "order" || sortedLines(begun ?? "") === sortedLines(starter);
    this.#exercise = null;
    this.#parts.listing.innerHTML = kind === "predict" ? exercise.starter_html : "";
    this.#parts.prediction.value = kind === "predict" ? (begun ?? "") : "";
    this.#setCode(exercise, kind !== "predict" && fits ? (begun ?? starter) : starter);
    this.#editor.forget();
    this.update(exercise);
  }

  /** Once a prediction is over, its program can be changed and run. @param {Exercise} exercise the open one */
  update(exercise) {
    const { listing, program, predicting, prediction, ordering } = this.#parts;
    const { kind } = exercise;
    this.#exercise = exercise;
    predicting.hidden = kind !== "predict" || (isOver(exercise) && !this.text);
    prediction.readOnly = isOver(exercise);
    ordering.hidden = kind !== "order";
    listing.hidden = kind !== "predict" || isOver(exercise);
    program.hidden = !(ordering.hidden && listing.hidden);
    if (!program.hidden) this.#editor.improve();
    if (isOver(exercise)) discardDraft(exercise.id);
  }

  startOver() {
    if (this.#exercise) this.#setCode(this.#exercise, this.#exercise.starter);
  }

  /** @param {number | null} line */
  mark(line) {
    (this.#exercise?.kind === "order" ? this.#lines : this.#editor).mark(line);
  }

  /** @param {Exercise} exercise @param {string} text */
  #setCode({ kind, language }, text) {
    this.#lines.text = kind === "order" ? text : "";
    this.#project.reset([{ name: MAIN_FILES[language], text }]);
  }
}
