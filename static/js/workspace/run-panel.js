/** Runs a program, shows its output and how it stands, and takes its input. */
import { partsOf } from "../dom.js";
import { Output } from "../runner/output.js";
import { ENDINGS, statusOf } from "../runner/report.js";
import { Run } from "../runner/run.js";

const READY = "Code runs in your browser, without the network.";
const UNALARMING = ["loading", "fetching", "running", "asking", "finished", "stopped", "traced"];

export class RunPanel {
  /** The latest. @type {Run | null} */
  run = null;
  #root;
  #parts;
  #output;

  /** @param {HTMLElement} root its data attributes hold the addresses that a run needs */
  constructor(root) {
    const parts = partsOf(root);
    this.#root = root;
    this.#parts = parts;
    this.#output = new Output(parts.output);
    parts.stop.addEventListener("click", () => this.run?.stop());
    parts.end.addEventListener("click", () => this.run?.answer(null));
    parts.asking.addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      this.run?.answer(parts.answer.value);
    });
    this.#showState();
  }

  /**
   * @param {import("../runner/program.js").Program} program
   * @returns {Promise<Run | null>} once it is over; null if it has been cleared away by then
   */
  async start(program) {
    this.clear();
    const { promise: over, resolve } = Promise.withResolvers();
    const run = new Run(program, /** @type {any} */ (this.#root.dataset), {
      onState: () => {
        this.#showState();
        if (run.isOver) resolve(null);
      },
      onOutput: (piece) => this.#output.add(piece),
    });
    this.run = run;
    run.start();
    await over;
    return this.run === run ? run : null;
  }

  clear() {
    this.run?.stop();
    this.run = null;
    this.#output.show([]);
    this.#showState();
  }

  /** @param {number} [pieces] how many of the output's pieces to show; all, by default */
  showOutput(pieces) {
    this.#output.show(this.run?.pieces.slice(0, pieces) ?? []);
  }

  #showState() {
    const { answer, asking, output, send, status, stop } = this.#parts;
    const { run } = this;
    const focused = document.activeElement;
    this.#root.dataset.state = run?.state ?? "ready";
    status.textContent = run ? statusOf(run) : READY;
    status.dataset.tone = !run || UNALARMING.includes(run.state) ? "" : "failure";
    stop.disabled = !run || run.isOver;
    if (send) send.disabled = !(run?.hasStarted && run.state in ENDINGS);
    asking.hidden = run?.state !== "asking";
    answer.value = "";
    // Not a password field, which the browser would offer to fill with the account's password.
    answer.toggleAttribute("data-secret", Boolean(run?.isSecret));
    // The learner may have gone on typing in the chat.
    if (!asking.hidden && !focused?.matches("#message")) answer.focus();
    else if (asking.contains(focused) || (focused === stop && stop.disabled)) output.focus();
    this.#output.showEnd();
  }
}
