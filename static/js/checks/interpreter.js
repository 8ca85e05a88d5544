/** A sandbox that is started ahead of need, and judges one program at a time. */
import { openSandbox } from "../runner/sandbox.js";
import { get, supplies } from "../runner/supplies.js";

/**
 * @typedef {import("./types.js").Run} Run
 * @typedef {import("../runner/languages.js").Language} Language
 */

const PYTHON_MODULES = ["__init__", "examples", "exercise", "preparing", "room", "trial", "watching"];
const SOURCES = {
  python: { judge: "python.js", ...Object.fromEntries(PYTHON_MODULES.map((name) => Array(2).fill(`meno_judge/${name}.py`))) },
  javascript: { judge: "javascript.js", exercise: "exercise.js" },
};
// Python stops its own endless loops. What is left for this limit is one long operation, which proves nothing.
const LIMIT_MS = { python: 10_000, javascript: 2000 };
const START_LIMIT_MS = 60_000;
// Python holds about 100 MB.
const IDLE_MS = 10 * 60_000;
const VALUE_CHARS = 300;
const OUTPUT_CHARS = 1000;
const OUTCOMES = ["passed", "failed", "error", "slow", "ran", "skipped"];
const NEEDS = ["input", "library", "file", "context", "time"];
/** @type {Run} */
const UNAVAILABLE = { outcome: "skipped", needs: "interpreter" };

/** The program could have sent anything, and the server would refuse the whole message for it. @param {any} run @returns {Run} */
function withinLimits(run) {
  if (!OUTCOMES.includes(run?.outcome)) return UNAVAILABLE;
  const text = (/** @type {unknown} */ value, most = VALUE_CHARS) => String(value ?? "").slice(0, most).toWellFormed();
  const whole = (/** @type {unknown} */ value, /** @type {number} */ most) => Math.max(0, Math.min(most, Math.trunc(Number(value)) || 0));
  const place = (/** @type {any} */ at) => ({ line: whole(at?.line, 1e6), source: text(at?.source) });
  /** @type {any[]} */
  const steps = Array.isArray(run.steps) ? run.steps.slice(-6) : [];
  return {
    outcome: run.outcome,
    passed: whole(run.passed, 200),
    total: whole(run.total, 200),
    ...Object.fromEntries(["call", "expected", "actual", "error"].map((name) => [name, text(run[name])])),
    ...place(run),
    output: text(run.output, OUTPUT_CHARS),
    steps: steps.map((step) => ({ ...place(step), values: text(step?.values) })),
    needs: NEEDS.includes(run.needs) ? run.needs : null,
  };
}

export class Interpreter {
  /** Whether it started. @type {Promise<boolean> | null} */
  #starting = null;
  /** @type {ReturnType<typeof openSandbox> | undefined} */
  #sandbox;
  /** @type {(message: any) => void} */
  #onMessage = () => {};
  /** @type {Promise<unknown>} */
  #queue = Promise.resolve();
  #idle = 0;
  #language;

  /** @param {Language} language */
  constructor(language) {
    this.#language = language;
  }

  warm() {
    clearTimeout(this.#idle);
    this.#idle = setTimeout(() => this.#close(), IDLE_MS);
    this.#starting ??= this.#start().catch(() => false);
    return this.#starting;
  }

  /** @param {import("./types.js").Program} program @returns {Promise<Run>} */
  judge(program) {
    const judged = this.#queue.then(() => this.#judge(program));
    this.#queue = judged;
    return judged;
  }

  async #start() {
    const { sandbox = "", pyodide = "" } = /** @type {HTMLElement} */ (document.querySelector("[data-sandbox]")).dataset;
    const own = Object.entries({ worker: "worker.js", ...SOURCES[this.#language] }).map(async ([role, name]) => {
      const response = await get(new URL(`inside/${name}`, import.meta.url));
      return [role, await response.text()];
    });
    const [shared, sources] = await Promise.all([supplies(this.#language, pyodide), Promise.all(own)]);
    const { sources: runners, ...files } = /** @type {any} */ (shared);
    const job = { ...files, sources: { ...runners, ...Object.fromEntries(sources) } };
    this.#sandbox = openSandbox(sandbox, job, (message) => this.#onMessage(message));
    return (await this.#next(START_LIMIT_MS))?.type === "ready";
  }

  /** @param {number} ms @param {(run: unknown) => void} [onProgress] @returns {Promise<any>} null if nothing comes in time */
  #next(ms, onProgress) {
    return new Promise((resolve) => {
      const timer = setTimeout(() => resolve(null), ms);
      this.#onMessage = (message) => {
        if (message?.type === "progress") return onProgress?.(message.run);
        clearTimeout(timer);
        resolve(message ?? {});
      };
    });
  }

  /** @param {import("./types.js").Program} program @returns {Promise<Run>} */
  async #judge(program) {
    if (!(await this.warm())) {
      this.#close();
      return UNAVAILABLE;
    }
    /** @type {unknown} */
    let ifStopped = { outcome: "skipped", needs: "time" };
    this.#sandbox?.send(JSON.stringify(program));
    const message = await this.#next(LIMIT_MS[this.#language], (run) => {
      ifStopped = run;
    });
    // Only Python is slow enough to start that it is worth keeping.
    if (message?.type !== "judged" || this.#language !== "python") this.#close();
    return withinLimits(message ? message.run : ifStopped);
  }

  #close() {
    this.#sandbox?.close();
    this.#sandbox = undefined;
    this.#starting = null;
  }
}
