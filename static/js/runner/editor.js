/** A text area that numbers and indents its lines. */
import { isComposing } from "../chat/typing.js";

const INDENT = "    ";

export class Editor {
  #box;
  #numbers;
  /** After Escape, Tab moves the focus as it does everywhere else. */
  #letsGo = false;

  /** @param {HTMLTextAreaElement} box @param {HTMLElement} numbers */
  constructor(box, numbers) {
    this.#box = box;
    this.#numbers = numbers;
    box.addEventListener("input", () => this.#number());
    box.addEventListener("scroll", () => (numbers.scrollTop = box.scrollTop));
    box.addEventListener("blur", () => (this.#letsGo = false));
    box.addEventListener("keydown", (event) => isComposing(event) || this.#press(event));
  }

  get code() {
    return this.#box.value;
  }

  set code(code) {
    this.#box.value = code;
    this.#box.setSelectionRange(0, 0);
    this.#box.scrollTo(0, 0);
    this.#number();
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    if (event.key === "Shift" || event.ctrlKey || event.metaKey || event.altKey) return;
    const letsGo = this.#letsGo;
    this.#letsGo = event.key === "Escape";
    if (event.key === "Enter") this.#breakLine();
    else if (letsGo) return;
    else if (event.key === "Tab") this.#indent(event.shiftKey);
    else if (event.key !== "Escape") return;
    event.preventDefault();
  }

  #breakLine() {
    const line = this.code.slice(this.#lineStart(), this.#box.selectionStart);
    this.#type(`\n${/^[ \t]*/.exec(line)?.[0]}${/[:{[(]\s*$/.test(line) ? INDENT : ""}`);
  }

  /** @param {boolean} outwards */
  #indent(outwards) {
    const { selectionStart: from, selectionEnd: to, value } = this.#box;
    if (from === to && !outwards) return this.#type(INDENT);
    const start = this.#lineStart();
    const end = `${value}\n`.indexOf("\n", Math.max(from, to - 1));
    const lines = value.slice(start, end);
    const moved = outwards ? lines.replace(/^( {1,4}|\t)/gm, "") : lines.replace(/^(?=.)/gm, INDENT);
    if (moved === lines) return;
    this.#box.setSelectionRange(start, end);
    this.#type(moved);
    const caret = Math.max(start, from + moved.length - lines.length);
    if (from === to) this.#box.setSelectionRange(caret, caret);
    else this.#box.setSelectionRange(start, start + moved.length);
  }

  #lineStart() {
    return this.code.slice(0, this.#box.selectionStart).lastIndexOf("\n") + 1;
  }

  /** Deprecated, but the only way to change the text that Undo can take back. @param {string} text */
  #type(text) {
    document.execCommand(text ? "insertText" : "delete", false, text);
  }

  #number() {
    this.#numbers.textContent = this.code.split("\n").map((_, index) => index + 1).join("\n");
    this.#numbers.scrollTop = this.#box.scrollTop;
  }
}
