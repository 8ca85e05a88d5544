/** Runs the code of a question before it is sent, and that of the normal tutor's reply once it has come. */
import { announce } from "../announcer.js";
import { send } from "../api.js";
import { admit } from "../chat/access.js";
import { byId } from "../dom.js";
import { runnable } from "../runner/languages.js";
import { signal } from "../signals.js";
import { browserStore } from "../storage.js";
import { Interpreter } from "./interpreter.js";
import { codeBlocksOf, headline, isFailure, isStrict, markBlock } from "./marks.js";

/**
 * @typedef {import("./types.js").Check} Check
 * @typedef {import("./types.js").Program} Program
 * @typedef {import("./types.js").Run} Run
 * @typedef {import("../chat/exchange-view.js").ExchangeView} ExchangeView
 */

const SWITCHED_OFF = "checksOff";
// A little under the three seconds that a message may be held up.
const PATIENCE_MS = 2900;
const MOST_CHECKS = 10;
// A draft that is still there after this long is worth the download of Python, whatever it says.
const TYPING_MS = 1500;
// A message of plain sentences is not held up by a request.
const MAY_HOLD_CODE = /\w\(|```|\w ?= ?\S/;

export const interpreters = { python: new Interpreter("python"), javascript: new Interpreter("javascript") };

/** @type {HTMLInputElement} */
const toggle = byId("run-code");
const isOn = () => toggle.checked;

/** @param {() => string} language the picker's */
export function offerChecks(language) {
  toggle.checked = !browserStore.get(SWITCHED_OFF);
  toggle.addEventListener("change", () => browserStore.set(SWITCHED_OFF, isOn() ? null : true));
  const box = byId("message");
  const warm = () => {
    const chosen = runnable(language());
    if (chosen && isOn() && box.value) interpreters[chosen].warm();
  };
  box.addEventListener("input", () => setTimeout(warm, MAY_HOLD_CODE.test(box.value) ? 0 : TYPING_MS));
}

/** The runs of one exchange. */
export class Checker {
  /** @type {Promise<Program | null> | undefined} */
  #program;
  /** @type {Promise<Run | null> | undefined} */
  #run;
  #isRunSent = false;
  /** @type {import("./types.js").FailedFix | undefined} */
  #failedFix;
  #question;
  #exchange;
  #firstTry;

  /**
   * @param {import("../types.js").Question} question @param {ExchangeView} exchange
   * @param {Checker} [firstTry] of the same question, whose fix failed
   */
  constructor(question, exchange, firstTry) {
    this.#question = question;
    this.#exchange = exchange;
    this.#firstTry = firstTry;
  }

  /** @param {Run} run of the question's code, which then is not run again */
  know(run) {
    this.#run = Promise.resolve(run);
  }

  /** @returns {Promise<object>} the fields to send: no `run` if there is no code, or it takes too long to wait for */
  async runFirst() {
    const first = this.#firstTry;
    if (first) [this.#program, this.#run] = [first.#program, first.#run];
    else if (isOn() && MAY_HOLD_CODE.test(this.#question.message)) this.#run ??= this.#runLearners();
    /** @type {Promise<null>} */
    const late = new Promise((resolve) => setTimeout(resolve, PATIENCE_MS, null));
    const run = await Promise.race([this.#run, late]);
    this.#isRunSent = Boolean(run);
    if (run) this.#exchange.showRun(run);
    return { run: run ?? undefined, failed_fix: first ? first.#failedFix : undefined };
  }

  /** @param {any} done the reply's last event @returns {Promise<boolean>} whether the tutor should try once more */
  async checkReply(done) {
    const blocks = codeBlocksOf(this.#exchange.answerElement).filter(({ label }) => !label || runnable(label));
    const isChecked = isOn() && !done.stopped && !isStrict(done) && blocks.length;
    const checks = isChecked ? await this.#runBlocks(blocks.slice(0, MOST_CHECKS), done) : [];
    const run = await this.#run;
    if (done.id && (checks.length || (run && !this.#isRunSent))) {
      // They stay on the page all the same, and after a reload unsaved code is marked as not run.
      await send("PUT", `memories/${encodeURIComponent(done.id)}/runs`, { run, checks }).then(
        () => signal("exchanged", done.conversation_id),
        () => null,
      );
    }
    const failed = this.#firstTry ? undefined : await this.#toMend(checks, done.reply, run);
    const code = blocks.find(({ block }) => block === failed?.block)?.code;
    this.#failedFix = failed && code ? { code, run: failed } : undefined;
    return Boolean(this.#failedFix);
  }

  /**
   * The check that calls for another try. The server decides, by the rule that keeps failed code out of memory.
   * @param {Check[]} checks @param {string} answer @param {Run | null} [run] of the learner's code
   */
  async #toMend(checks, answer, run) {
    if (!checks.some(isFailure)) return undefined;
    const tried = { question: this.#question.message, answer, run, checks };
    const failed = await send("POST", "chat/failed-fix", tried).catch(() => null);
    return checks.find(({ block }) => block === failed?.block);
  }

  /** @param {object} [stored] where the exchange is, once it is stored */
  #find(stored) {
    const { message, language, conversation_id, replaces, history, exercise_id } = this.#question;
    const body = { message, language, conversation_id, replaces, history, exercise_id, ...stored };
    this.#program ??= admit()
      .then(() => send("POST", "chat/program", body))
      .then(
        ({ program }) => program,
        () => null,
      );
    return this.#program;
  }

  async #runLearners() {
    const program = await this.#find();
    if (!program?.code) return null;
    this.#exchange.showRun("running");
    const run = await interpreters[program.language].judge(program);
    this.#exchange.showRun(run);
    return run;
  }

  /** @param {ReturnType<typeof codeBlocksOf>} chosen @param {any} done @returns {Promise<Check[]>} */
  async #runBlocks(chosen, done) {
    for (const { element } of chosen) markBlock(element, "running");
    const asked = await this.#find(done.id ? { conversation_id: done.conversation_id, replaces: done.id } : {});
    /** @type {Check[]} */
    const checks = [];
    for (const { block, element, label, code } of chosen) {
      const language = runnable(label) ?? asked?.language;
      const own = asked?.language === language ? asked : null;
      const earlier = own ? [...own.earlier, own.code].filter(Boolean) : [];
      const isAbove = (/** @type {typeof chosen[0]} */ other) =>
        other.block < block && (runnable(other.label) ?? asked?.language) === language;
      const above = chosen.filter(isAbove).map((other) => other.code);
      const program = { files: {}, examples: [], ...own, whole: false, code, earlier, above, isReply: true };
      /** @type {Run} */
      const run = language ? await interpreters[language].judge({ ...program, language }) : { outcome: "skipped" };
      markBlock(element, run);
      checks.push({ ...run, block });
    }
    announce(`The reply's code: ${checks.map(headline).join(". ")}.`);
    return checks;
  }
}
