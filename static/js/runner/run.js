/** One run of a program, and its limits. */
import { openSandbox } from "./sandbox.js";
import { supplies } from "./supplies.js";

/**
 * @typedef {"finished" | "failed" | "stopped" | "slow" | "loud" | "diverged" | "crashed" | "unavailable"} Outcome
 * @typedef {"loading" | "running" | "asking" | Outcome} State
 * @typedef {"output" | "error" | "input"} Stream
 * @typedef {{onState: (state: State) => void, onText: (stream: Stream, text: string) => void}} Listeners
 */

export const TIME_LIMIT_SECONDS = 10;
export const OUTPUT_LIMIT_CHARS = 20_000;
// From the end of the download. Only a sandbox that will never start should meet it.
const START_LIMIT_SECONDS = 60;

export class Run {
  /** @type {State} */
  state = "loading";
  /** All that was printed and typed, as a terminal would show it. */
  output = "";
  hasStarted = false;
  /** @type {{line: string | null, at: number}[]} */
  #answers = [];
  #replays = false;
  #seed = crypto.getRandomValues(new Int32Array(1))[0];
  #startedAt = 0;
  #msLeft = 0;
  #runningSince = 0;
  #timer = 0;
  /** @type {ReturnType<typeof openSandbox> | undefined} */
  #sandbox;
  #addresses;
  #listeners;

  /**
   * @param {import("./languages.js").Language} language @param {string} code
   * @param {{sandbox: string, pyodide: string}} addresses @param {Listeners} listeners
   */
  constructor(language, code, addresses, listeners) {
    this.language = language;
    this.code = code;
    this.#addresses = addresses;
    this.#listeners = listeners;
  }

  get isOver() {
    return !["loading", "running", "asking"].includes(this.state);
  }

  async start() {
    this.#enter("loading");
    const supplied = await supplies(this.language, this.#addresses.pyodide).catch(() => null);
    if (this.isOver) return;
    if (!supplied) return this.#end("unavailable");
    const job = {
      ...supplied,
      code: this.code,
      answers: this.#answers,
      seed: this.#seed,
      startedAt: (this.#startedAt ||= Date.now()),
      room: OUTPUT_LIMIT_CHARS - this.output.length,
    };
    this.#timer = setTimeout(() => this.#end("unavailable"), 1000 * START_LIMIT_SECONDS);
    this.#sandbox = openSandbox(this.#addresses.sandbox, job, (message) => this.#receive(message));
  }

  /** @param {string | null} line null ends the input */
  answer(line) {
    if (this.state !== "asking") return;
    this.#write("input", `${line ?? ""}\n`);
    if (this.isOver) return;
    if (this.#replays) {
      this.#answers.push({ line, at: Date.now() });
      this.start();
    } else {
      this.#sandbox?.send(line);
      this.#resume();
    }
  }

  stop() {
    this.#end("stopped");
  }

  /** @param {any} message */
  #receive(message) {
    const type = message?.type;
    if (type === "started" && this.state === "loading") {
      this.hasStarted = true;
      // A replay does all the earlier work again, so it gets all the time again.
      this.#msLeft = 1000 * TIME_LIMIT_SECONDS;
      this.#resume();
    } else if (type === "wrote") {
      this.#write(message.stream === "error" ? "error" : "output", String(message.text));
    } else if (type === "asked" && this.state === "running") {
      this.#msLeft -= performance.now() - this.#runningSince;
      this.#replays = Boolean(message.replays);
      if (this.#replays) this.#sandbox?.close();
      this.#enter("asking");
    } else if (type === "ended") {
      this.#end(["finished", "diverged"].includes(message.outcome) ? message.outcome : "failed");
    } else if (type === "broke") {
      this.#write("error", `${message.reason}\n`);
      this.#end(this.state === "loading" ? "unavailable" : "crashed");
    }
  }

  #resume() {
    this.#enter("running");
    this.#runningSince = performance.now();
    this.#timer = setTimeout(() => this.#end("slow"), this.#msLeft);
  }

  /** @param {Stream} stream @param {string} text */
  #write(stream, text) {
    const fitting = text.slice(0, OUTPUT_LIMIT_CHARS - this.output.length);
    this.output += fitting;
    this.#listeners.onText(stream, fitting);
    if (fitting.length < text.length) this.#end("loud");
  }

  /** @param {Outcome} outcome */
  #end(outcome) {
    if (this.isOver) return;
    this.#sandbox?.close();
    this.#enter(outcome);
  }

  /** @param {State} state */
  #enter(state) {
    clearTimeout(this.#timer);
    this.state = state;
    this.#listeners.onState(state);
  }
}
