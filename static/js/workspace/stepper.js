/** Goes forward and back through the recorded steps of a run. */
import { announce } from "../announcer.js";
import { partsOf } from "../dom.js";
import { headline } from "../runner/steps.js";
import { drawArrows, drawStep } from "./diagram.js";

/** @typedef {import("../runner/run.js").Run} Run */

export class Stepper {
  index = 0;
  /** @type {Run | null} */
  #run = null;
  #root;
  #parts;
  #onStep;

  /** @param {HTMLElement} root @param {(step: import("../runner/steps.js").Step | null) => void} onStep null at the close */
  constructor(root, onStep) {
    const parts = partsOf(root);
    this.#root = root;
    this.#parts = parts;
    this.#onStep = onStep;
    parts.back.addEventListener("click", () => this.#goTo(this.index - 1));
    parts.forward.addEventListener("click", () => this.#goTo(this.index + 1));
    parts.slider.addEventListener("input", () => this.#goTo(parts.slider.valueAsNumber - 1));
    new ResizeObserver(() => drawArrows(parts.diagram)).observe(parts.diagram);
  }

  /** The run that is being stepped through. */
  get run() {
    return this.#run;
  }

  /** @param {Run} run with at least one step */
  open(run) {
    this.#run = run;
    this.#root.hidden = false;
    this.#parts.slider.max = run.steps.length;
    this.#goTo(0);
    if (!document.activeElement?.matches("#message")) this.#parts.slider.focus();
  }

  close() {
    if (!this.#run) return;
    this.#run = null;
    this.#root.hidden = true;
    for (const part of ["diagram", "headline"]) this.#parts[part].replaceChildren();
    this.#onStep(null);
  }

  /** @param {number} index */
  #goTo(index) {
    const step = this.#run?.steps[index];
    if (!this.#run || !step) return;
    const { steps, program } = this.#run;
    const parts = this.#parts;
    this.index = index;
    parts.slider.value = index + 1;
    parts.count.textContent = `${index + 1} of ${steps.length}`;
    // A disabled button would drop the focus.
    parts.back.ariaDisabled = String(index === 0);
    parts.forward.ariaDisabled = String(index === steps.length - 1);
    parts.headline.textContent = headline(step, program);
    announce(parts.headline.textContent);
    parts.headline.dataset.tone = step.event === "exception" ? "failure" : "";
    drawStep(parts.diagram, step, steps[index - 1]);
    this.#onStep(step);
  }
}
