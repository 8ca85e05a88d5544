/** Tries a JavaScript program against its examples. A loop cannot be broken into, so the page ends the worker. */

/**
 * @typedef {import("../types.js").Program} Program
 * @typedef {import("../types.js").Run} Run
 * @typedef {(source: string) => any} Scope evaluates an expression among a program's own names
 */

const PROGRAM = "main.js";
const MOST_PRINTED = 20_000;
const NOT_HERE = /^(document|window|localStorage|process|require|React|\$) /;
const OWN_IMPORT = /(?:^\s*import\b[^;\n]*|\brequire\s*\(\s*)["']\.{1,2}\//m;
const IMPORT = /^\s*import\b(?!\s*\()/m;
// It begins or ends in the middle of a block.
const CUT_FROM_MORE = /^\s*(?:\}|(?:else|catch|case)\b)|\{\s*$/;
const later = setTimeout;
// biome-ignore lint/security/noGlobalEval: running the learner's code is this sandbox's purpose
const evaluate = globalThis.eval;

class Skipped extends Error {
  /** @param {import("../types.js").Need} needs */
  constructor(needs) {
    super();
    this.needs = needs;
  }
}

/** @param {any} actual @param {any} expected @returns {boolean} */
function isSame(actual, expected) {
  if (typeof actual === "number" && typeof expected === "number" && !Number.isInteger(expected)) {
    return Object.is(actual, expected) || Math.abs(actual - expected) <= 1e-6 * Math.abs(expected);
  }
  if (!(actual && expected && typeof actual === "object" && typeof expected === "object")) return actual === expected;
  const keys = Object.keys(expected);
  const isAlike = Array.isArray(actual) === Array.isArray(expected) && keys.length === Object.keys(actual).length;
  return isAlike && keys.every((key) => isSame(actual[key], expected[key]));
}

/** @param {string} code @param {string} name */
const defines = (code, name) => new RegExp(`\\b(?:function\\*?|class|const|let|var)\\s+${name}\\b`).test(code);

class Trial {
  #printed = "";
  #waits = false;
  #asserted = 0;
  /** The line of the first `console.assert` that did not hold. @type {number | null} */
  #unmet = null;
  #program;
  #show;
  #ifStopped;

  /** @param {Program} program @param {any} printing the runner's console module @param {(run: Run) => void} ifStopped */
  constructor(program, { createConsole, show }, ifStopped) {
    this.#program = program;
    this.#show = show;
    this.#ifStopped = ifStopped;
    const write = (/** @type {string} */ _stream, /** @type {string} */ text) => {
      if (this.#printed.length < MOST_PRINTED) this.#printed += text;
    };
    const assert = (/** @type {unknown} */ holds) => {
      this.#asserted += 1;
      if (!holds) this.#unmet ??= this.#lineOf(new Error());
    };
    const ask = () => {
      throw new Skipped("input");
    };
    const wait = () => {
      this.#waits = true;
      // Whatever awaits this timer never goes on, which is no fault of the program's.
      ifStopped({ outcome: "skipped", needs: "time" });
    };
    // The calls that such a library is given are among the examples, which are judged afterwards.
    const library = new Proxy(assert, { get: () => () => {} });
    Object.assign(console, createConsole(write), { assert });
    Object.assign(globalThis, { prompt: ask, confirm: ask, alert: console.log, setTimeout: wait, setInterval: wait });
    Object.assign(globalThis, {
      assert: library,
      module: {},
      fetch: () => this.#missing(),
      require: (/** @type {string} */ name) => (/^(node:)?assert/.test(name) ? library : this.#missing()),
    });
  }

  #missing() {
    throw new Skipped("library");
  }

  /** @param {any} error */
  #lineOf(error) {
    return Number(/main\.js:(\d+)/.exec(String(error?.stack))?.[1] ?? 0);
  }

  /** @param {number} line */
  #at(line) {
    return { line, source: this.#program.code.split("\n")[line - 1]?.trim() ?? "" };
  }

  /** @param {any} error @returns {Run} */
  #failure(error) {
    if (error instanceof Skipped) throw error;
    if (error instanceof ReferenceError && NOT_HERE.test(error.message)) this.#missing();
    const text = error instanceof Error ? String(error) : `Uncaught ${this.#show(error)}`;
    return { outcome: "error", error: text, ...this.#at(this.#lineOf(error)) };
  }

  /**
   * @param {string} code @param {Scope} around @param {string} name
   * @returns {Promise<{scope?: Scope, failure?: Run}>} no scope if it does not parse
   */
  async #execute(code, around, name) {
    /** @type {Scope | undefined} */
    let scope;
    const body = code.replace(/^export (default )?/gm, "");
    try {
      const run = around(`(async (__keep) => { __keep((__text) => eval(__text)); ${body}\n})\n//# sourceURL=${name}`);
      await run((/** @type {Scope} */ kept) => {
        scope = kept;
      });
      await new Promise((resolve) => later(resolve));
      return { scope };
    } catch (error) {
      // Its functions can be tried without the part that asks for input.
      if (error instanceof Skipped && scope && this.#examples().length) return { scope };
      return { scope, failure: this.#failure(error) };
    }
  }

  #examples() {
    const { code, examples, isReply } = this.#program;
    return examples.filter(({ call }) => !isReply || defines(code, call.split("(")[0]));
  }

  /** @param {Scope} scope @param {import("../types.js").Example} example @returns {Promise<Run | null | undefined>} */
  async #try(scope, { call, expected, prints }) {
    /** @type {unknown} */
    let wanted;
    try {
      // People write a pair in round brackets, and `True`, whatever the language.
      const value = expected.replace(/^\((.*,.*)\)$/s, "[$1]").replace(/^(true|false)$/i, (word) => word.toLowerCase());
      wanted = evaluate(`(${value})`);
      // "f(n) should be 3" names no input.
      scope(`((...given) => given)${call.slice(call.indexOf("("))}`);
    } catch {
      return undefined;
    }
    this.#printed = "";
    const example = { call, expected: this.#show(wanted) };
    try {
      const actual = await scope(call);
      const isPrinted = prints && actual === undefined && [expected, String(wanted)].includes(this.#printed.trim());
      if (isPrinted || isSame(actual, wanted)) return null;
      return { outcome: "failed", ...example, actual: this.#show(actual), output: this.#printed };
    } catch (error) {
      return { ...this.#failure(error), outcome: "failed", ...example };
    }
  }

  /** @param {Scope} around @returns {Promise<Run>} */
  async #verdict(around) {
    this.#printed = "";
    this.#unmet = null;
    this.#asserted = 0;
    this.#ifStopped({ outcome: "slow" });
    const { scope, failure } = await this.#execute(this.#program.code, around, PROGRAM);
    const output = this.#printed;
    const examples = this.#examples();
    /** @type {{sure: boolean, failure: Run | null}[]} */
    let results = [];
    for (const example of examples) {
      const passed = results.filter((result) => !result.failure).length;
      const { call, expected, sure } = example;
      this.#ifStopped({ outcome: "slow", call, expected, passed, total: examples.length });
      const found = scope && (await this.#try(scope, example));
      if (found !== undefined) results.push({ sure, failure: found });
    }
    if (!this.#program.isReply && results.every((result) => result.sure || !result.failure)) {
      results = results.filter(({ sure }) => sure);
    }
    const failures = results.flatMap((result) => result.failure ?? []);
    const counts = { output, passed: results.length - failures.length, total: results.length };
    if (failures.length || failure) return { ...counts, ...(failures[0] ?? /** @type {Run} */ (failure)) };
    if (this.#unmet !== null) return { ...counts, outcome: "error", error: "Assertion failed", ...this.#at(this.#unmet) };
    // A reply's assertions are its own claims.
    const held = results.length || this.#program.isReply ? 0 : this.#asserted;
    if (held) return { output, outcome: "passed", passed: held, total: held };
    if (this.#waits && !results.length) throw new Skipped("time");
    return { ...counts, outcome: results.length ? "passed" : "ran" };
  }

  /** @returns {Promise<Run>} */
  async result() {
    const { code, earlier, above = [], isReply, whole } = this.#program;
    if (OWN_IMPORT.test(code)) throw new Skipped("context");
    if (IMPORT.test(code)) this.#missing();
    const missingName = (/** @type {Run} */ run) => /^ReferenceError: (\S+) is not defined/.exec(run.error ?? "")?.[1];
    let run = await this.#verdict(evaluate);
    const lender = [...earlier, ...above].findLast((version) => defines(version, missingName(run) ?? "\\0"));
    if (lender) {
      this.#ifStopped({ outcome: "skipped", needs: "context" });
      const { scope } = await this.#execute(lender, evaluate, "earlier.js");
      if (scope) run = await this.#verdict(scope);
    }
    const name = missingName(run);
    const isUnknown = name && !run.call && !whole && !defines(code, name);
    const isScrap = isReply && run.error?.startsWith("SyntaxError") && !/\bfunction\b|=>/.test(code);
    const isUnparsed = run.error?.startsWith("SyntaxError") && !whole;
    const isCut = isUnparsed && (CUT_FROM_MORE.test(code) || /Illegal (break|continue)/.test(run.error ?? ""));
    if (isUnknown || isScrap || isCut) throw new Skipped("context");
    return run;
  }
}

/**
 * @param {{sources: Record<string, string>}} supplied @param {(source: string) => Promise<any>} load
 * @returns {Promise<(program: string, ifStopped: (run: Run) => void) => Promise<Run>>}
 */
export async function start({ sources }, load) {
  const printing = await load(sources.console);
  return async (text, ifStopped) => {
    const program = JSON.parse(text);
    if (program.tests?.length) return (await load(sources.exercise)).judge(program, printing, ifStopped);
    return new Trial(program, printing, ifStopped).result().catch((error) => {
      if (error instanceof Skipped) return { outcome: "skipped", needs: error.needs };
      throw error;
    });
  };
}
