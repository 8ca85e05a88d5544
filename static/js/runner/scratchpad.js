/** The dialog in which code is edited and run. */
import { byId, partsOf } from "../dom.js";
import { onSignal } from "../signals.js";
import { Editor } from "./editor.js";
import { runnable } from "./languages.js";
import { Output } from "./output.js";
import { ENDINGS, messageFor, statusOf } from "./report.js";
import { Run } from "./run.js";

/**
 * @typedef {{language: import("./languages.js").Language, code: string}} Program
 * @typedef {object} Chat
 * @property {number} maxChars
 * @property {() => string} language the one that the learner is asking about
 * @property {(message: string, language: string) => void} onSend
 */

const READY = "Code runs in your browser, without the network.";
const UNALARMING = ["loading", "running", "asking", "finished", "stopped"];

export class Scratchpad {
  /** @type {HTMLDialogElement} */
  #dialog = byId("scratchpad");
  #parts = partsOf(this.#dialog);
  #editor = new Editor(this.#parts.code, this.#parts.numbers);
  #output = new Output(this.#parts.output);
  /** @type {Run | null} */
  #run = null;
  /** What the learner last typed here, which running a block does not destroy. @type {Program | null} */
  #typed = null;
  #chat;

  /** @param {Chat} chat */
  constructor(chat) {
    const parts = this.#parts;
    this.#chat = chat;
    byId("open-scratchpad").addEventListener("click", () => {
      this.#open(this.#typed ?? { language: runnable(chat.language()) ?? "python", code: "" });
      parts.code.focus();
    });
    onSignal("run", (program) => {
      this.#open(program);
      parts.run.focus();
      this.#start();
    });
    let wasIncognito = false;
    onSignal("opened", ({ incognito }) => {
      if (wasIncognito && !incognito) this.#forget();
      wasIncognito = incognito;
    });
    for (const field of [parts.code, parts.language]) field.addEventListener("input", () => this.#edited());
    parts.run.addEventListener("click", () => this.#start());
    parts.stop.addEventListener("click", () => this.#run?.stop());
    parts.send.addEventListener("click", () => this.#send());
    parts.close.addEventListener("click", () => this.#dialog.close());
    parts.end.addEventListener("click", () => this.#run?.answer(null));
    parts.asking.addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#run?.answer(parts.answer.value);
    });
    this.#dialog.addEventListener("close", () => this.#dialog.open || this.#run?.stop());
    this.#dialog.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      this.#start();
    });
  }

  /** @param {Program} program */
  #open({ language, code }) {
    this.#reset();
    this.#dialog.showModal();
    this.#parts.language.value = language;
    this.#editor.code = code;
  }

  #forget() {
    this.#dialog.close();
    this.#reset();
    this.#typed = null;
    this.#editor.code = "";
  }

  #reset() {
    this.#run?.stop();
    this.#run = null;
    this.#output.clear();
    this.#showState();
  }

  #edited() {
    const { code } = this.#editor;
    this.#typed = code.trim() ? { language: this.#parts.language.value, code } : null;
  }

  #start() {
    this.#reset();
    if (!this.#editor.code.trim()) return this.#parts.code.focus();
    this.#run = new Run(this.#parts.language.value, this.#editor.code, this.#dialog.dataset, {
      onState: () => this.#showState(),
      onText: (stream, text) => this.#output.add(stream, text),
    });
    this.#run.start();
  }

  /** The code that ran is sent, not what has been typed since: the output belongs to that. */
  #send() {
    const run = this.#run;
    if (!run || !this.#dialog.open) return;
    this.#dialog.close();
    this.#chat.onSend(messageFor(run, this.#chat.maxChars), run.language);
  }

  #showState() {
    const { answer, asking, output, send, status, stop } = this.#parts;
    const run = this.#run;
    const focused = document.activeElement;
    this.#dialog.dataset.state = run?.state ?? "ready";
    status.textContent = run ? statusOf(run) : READY;
    status.dataset.tone = !run || UNALARMING.includes(run.state) ? "" : "failure";
    stop.disabled = !run || run.isOver;
    send.disabled = !(run?.hasStarted && run.state in ENDINGS);
    asking.hidden = run?.state !== "asking";
    answer.value = "";
    if (!asking.hidden) answer.focus();
    else if (asking.contains(focused) || (focused === stop && stop.disabled)) output.focus();
    this.#output.showEnd();
  }
}
