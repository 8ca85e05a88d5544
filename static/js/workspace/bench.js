/** Run and Step through: their buttons, the output and the stepper, for whichever pane holds the code. */
import { partsOf } from "../dom.js";
import { innermost } from "../runner/steps.js";
import { RunPanel } from "./run-panel.js";
import { Stepper } from "./stepper.js";

/**
 * @typedef {import("../runner/run.js").Run} Run
 * @typedef {import("../runner/steps.js").Step} Step
 * @typedef {object} Code
 * @property {(isStepped: boolean) => unknown} run the learner has asked for that
 * @property {(run: Run) => boolean} isCurrent whether it is still as it ran
 * @property {(file: string | undefined, line: number | null) => void} point at a step's line; at none once stepping ends
 * @property {(steps: Step[]) => Step[]} [tidy] gives the steps to show
 */

export class Bench {
  #panel;
  #stepper;
  #stepButton;
  #code;

  /** @param {HTMLElement} root @param {Code} code */
  constructor(root, code) {
    const parts = partsOf(root);
    this.#code = code;
    this.#stepButton = parts.step;
    this.#panel = new RunPanel(root);
    this.#stepper = new Stepper(parts.stepper, (step) => this.#showStep(step));
    parts.run.addEventListener("click", () => code.run(false));
    parts.step.addEventListener("click", () => (this.#stepper.run ? this.#stepper.close() : code.run(true)));
    root.addEventListener("keydown", (event) => {
      if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
      event.preventDefault();
      code.run(false);
    });
  }

  /** The latest. */
  get run() {
    return this.#panel.run;
  }

  get stepIndex() {
    return this.#stepper.index;
  }

  /**
   * @param {import("../runner/program.js").Program} program
   * @returns {Promise<Run | null>} once it is over; null if it has been cleared away by then
   */
  async start(program) {
    this.#stepper.close();
    const run = await this.#panel.start(program);
    if (run && this.#code.tidy) run.steps = this.#code.tidy(run.steps);
    if (run?.steps.length && this.#code.isCurrent(run)) this.#stepper.open(run);
    return run;
  }

  clear() {
    this.#stepper.close();
    this.#panel.clear();
  }

  /** Editing the code ends the stepping. */
  noteChange() {
    const { run } = this.#stepper;
    if (run && !this.#code.isCurrent(run)) this.#stepper.close();
  }

  /** @param {Step | null} step */
  #showStep(step) {
    const { run } = this.#panel;
    this.#stepButton.ariaPressed = String(Boolean(step));
    // The traceback comes after the last step.
    this.#panel.showOutput(step === run?.steps.at(-1) ? undefined : step?.printed.pieces);
    const frame = step && innermost(step);
    // Stepping may end because the learner is typing in another file.
    const file = run && this.#code.isCurrent(run) ? (frame?.file ?? run.program.entry) : undefined;
    this.#code.point(file, step?.event === "end" ? null : (frame?.line ?? null));
  }
}
