/** One run of a program, and its limits. */
import { Escapes } from "./escapes.js";
import { languageOf } from "./languages.js";
import { packagesFor } from "./packages.js";
import { openSandbox } from "./sandbox.js";
import { readStep } from "./steps.js";
import { supplies } from "./supplies.js";

/**
 * @typedef {"finished" | "failed" | "stopped" | "slow" | "long" | "loud" | "traced" | "diverged" | "crashed" | "unavailable"} Outcome
 * @typedef {"loading" | "fetching" | "running" | "asking" | Outcome} State
 * @typedef {"output" | "error" | "input"} Stream
 * @typedef {{stream: Stream, text: string, style?: string} | {png: string}} Piece of the output
 * @typedef {{onState: (state: State) => void, onOutput: (piece: Piece) => void}} Listeners
 */

export const TIME_LIMIT_SECONDS = 10;
export const TOTAL_LIMIT_MINUTES = 5;
export const OUTPUT_LIMIT_CHARS = 20_000;
export const MOST_STEPS = 1000;
const MOST_PICTURES = 20;
const MOST_SAVED = 100;
// From the end of the download. Only a sandbox that will never start should meet it.
const START_LIMIT_SECONDS = 60;

export class Run {
  /** @type {State} */
  state = "loading";
  /** All that was printed and typed, as a terminal would show it. */
  output = "";
  /** The same with its colours and pictures. @type {Piece[]} */
  pieces = [];
  /** @type {import("./steps.js").Step[]} */
  steps = [];
  /** The files that the program wrote, by name. @type {Map<string, import("./program.js").File>} */
  saved = new Map();
  /** Whether the input that it waits for is a password. */
  isSecret = false;
  hasStarted = false;
  #escapes = new Escapes();
  #room = OUTPUT_LIMIT_CHARS;
  #pictures = 0;
  /** @type {{line: string | null, at: number}[]} */
  #answers = [];
  #replays = false;
  #seed = crypto.getRandomValues(new Int32Array(1))[0];
  #startedAt = 0;
  #msLeft = 0;
  #runningSince = 0;
  #restsUntil = 0;
  #timer = 0;
  /** @type {ReturnType<typeof openSandbox> | undefined} */
  #sandbox;
  #addresses;
  #listeners;

  /**
   * @param {import("./program.js").Program} program
   * @param {{sandbox: string, pyodide: string, packages: string}} addresses @param {Listeners} listeners
   */
  constructor(program, addresses, listeners) {
    this.program = program;
    this.language = /** @type {import("./languages.js").Language} */ (languageOf(program.entry));
    this.#addresses = addresses;
    this.#listeners = listeners;
  }

  get isOver() {
    return !["loading", "fetching", "running", "asking"].includes(this.state);
  }

  async start() {
    this.#enter("loading");
    const supplied = await this.#fetch().catch(() => null);
    if (this.isOver) return;
    if (!supplied) return this.#end("unavailable");
    this.#enter("loading");
    const job = {
      ...supplied,
      program: this.program,
      answers: this.#answers,
      seed: this.#seed,
      startedAt: (this.#startedAt ||= Date.now()),
      room: this.#room,
    };
    this.#timer = setTimeout(() => this.#end("unavailable"), 1000 * START_LIMIT_SECONDS);
    this.#sandbox = openSandbox(this.#addresses.sandbox, job, (message) => this.#receive(message));
  }

  async #fetch() {
    const supplied = await supplies(this.language, this.#addresses.pyodide);
    if (this.language !== "python") return supplied;
    const lock = JSON.parse(new TextDecoder().decode(supplied.pyodide["pyodide-lock.json"]));
    const onFetch = () => this.isOver || this.#enter("fetching");
    return { ...supplied, packages: await packagesFor(this.program, lock, this.#addresses.packages, onFetch) };
  }

  /** @param {string | null} line null ends the input */
  answer(line) {
    if (this.state !== "asking") return;
    this.#write("input", `${this.isSecret ? "" : (line ?? "")}\n`);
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
      this.#msLeft = 60_000 * TOTAL_LIMIT_MINUTES;
      this.#resume();
    } else if (type === "wrote") {
      this.#write(message.stream === "error" ? "error" : "output", String(message.text));
    } else if (type === "rested" && this.state === "running") {
      this.#watch(Math.max(0, Number(message.ms) || 0));
    } else if (type === "drew") {
      this.#draw(String(message.png));
    } else if (type === "stepped" && this.program.isStepped) {
      this.steps.push(...readStep(message.step, this.program, { pieces: this.pieces.length, chars: this.output.length }));
      if (this.steps.length >= MOST_STEPS) this.#end("traced");
    } else if (type === "saved" && this.saved.size < MOST_SAVED) {
      const name = String(message.name);
      this.saved.set(name, { name, text: String(message.text), isBinary: Boolean(message.isBinary) });
    } else if (type === "asked" && this.state === "running") {
      this.#msLeft -= performance.now() - this.#runningSince;
      this.#replays = Boolean(message.replays);
      this.isSecret = Boolean(message.isSecret);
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
    this.#watch(0);
  }

  /** Only computing without a pause is taken for an endless loop. @param {number} restMs */
  #watch(restMs) {
    const now = performance.now();
    this.#restsUntil = Math.max(this.#restsUntil, now + restMs);
    const untilSlow = this.#restsUntil - now + 1000 * TIME_LIMIT_SECONDS;
    const untilLong = this.#msLeft - (now - this.#runningSince);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#end(untilSlow < untilLong ? "slow" : "long"), Math.min(untilSlow, untilLong));
  }

  /** @param {Stream} stream @param {string} text */
  #write(stream, text) {
    const fitting = text.slice(0, this.#room);
    this.#room -= fitting.length;
    for (const styled of stream === "input" ? [{ text: fitting }] : this.#escapes.read(fitting)) {
      this.output += styled.text;
      this.#show({ stream, ...styled });
    }
    if (fitting.length < text.length) this.#end("loud");
  }

  /** @param {string} png */
  #draw(png) {
    if (++this.#pictures <= MOST_PICTURES) {
      this.output += "[a plot]\n";
      this.#show({ png });
    } else if (this.#pictures === MOST_PICTURES + 1) {
      this.#write("error", `Only the first ${MOST_PICTURES} plots are shown.\n`);
    }
  }

  /** @param {Piece} piece */
  #show(piece) {
    this.pieces.push(piece);
    this.#listeners.onOutput(piece);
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
