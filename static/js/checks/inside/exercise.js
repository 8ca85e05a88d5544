/** Holds a JavaScript program to an exercise's tests, and to nothing else. Each test runs the program afresh. */

/**
 * @typedef {import("../types.js").Case} Case
 * @typedef {import("../types.js").Run} Run
 * @typedef {(source: string) => any} Scope evaluates code among a program's own names
 */

const MOST_PRINTED = 20_000;
const REAL = { setTimeout, setInterval, clearTimeout };
const later = REAL.setTimeout;
// biome-ignore lint/security/noGlobalEval: running the learner's code is this sandbox's purpose
const evaluate = globalThis.eval;

/** @param {any} actual @param {any} expected @returns {boolean} */
function matches(actual, expected) {
  if (typeof actual === "number" && typeof expected === "number") {
    const margin = Number.isInteger(expected) ? 1e-9 : 1e-6 * Math.abs(expected);
    return Object.is(actual, expected) || (Number.isFinite(expected) && Math.abs(actual - expected) <= margin);
  }
  if (!(actual && expected && typeof actual === "object" && typeof expected === "object")) return actual === expected;
  if ([Array, Set, Map].some((kind) => actual instanceof kind !== expected instanceof kind)) return false;
  if (expected instanceof Set || expected instanceof Map) return matches([...actual].sort(), [...expected].sort());
  if (Array.isArray(expected)) return actual.length === expected.length && expected.every((item, at) => matches(actual[at], item));
  const keys = Object.keys(expected).sort();
  return matches(Object.keys(actual).sort(), keys) && keys.every((key) => matches(actual[key], expected[key]));
}

/** @param {string} printed */
const tidy = (printed) => printed.replace(/[ \t]+$/gm, "").trimEnd();

/** Timers that can be waited for. What one throws is kept. */
class Timers {
  /** @type {Set<number>} */
  #pending = new Set();
  /** @type {unknown[]} */
  thrown = [];

  constructor() {
    const clear = (/** @type {number} */ id) => this.#clear(id);
    const own = { setTimeout: this.#starter(false), setInterval: this.#starter(true) };
    Object.assign(globalThis, own, { clearTimeout: clear, clearInterval: clear });
  }

  /** @param {number} id */
  #clear(id) {
    this.#pending.delete(id);
    REAL.clearTimeout.call(globalThis, id);
  }

  /** @param {boolean} repeats */
  #starter(repeats) {
    return (/** @type {Function} */ action, /** @type {number} */ ms, /** @type {unknown[]} */ ...given) => {
      const fire = () => {
        if (!repeats) this.#pending.delete(id);
        try {
          action(...given);
        } catch (error) {
          this.thrown.push(error);
        }
      };
      const id = (repeats ? REAL.setInterval : later).call(globalThis, fire, ms);
      this.#pending.add(id);
      return id;
    };
  }

  /** @param {() => boolean} [isOver] */
  async finish(isOver = () => false) {
    do await new Promise((resolve) => later(resolve));
    while (this.#pending.size && !this.thrown.length && !isOver());
  }

  /** @param {any} promise @returns {Promise<any>} */
  async valueOf(promise) {
    let isOver = false;
    const settled = Promise.resolve(promise).finally(() => {
      isOver = true;
    });
    settled.catch(() => {});
    await this.finish(() => isOver);
    if (this.thrown.length) throw this.thrown[0];
    if (!isOver) throw new Error("it waits for a promise that never settles");
    return settled;
  }

  cancel() {
    for (const id of this.#pending) this.#clear(id);
  }
}

/** @param {string} code @param {Scope} around @param {string} name @param {Timers} timers @returns {Promise<Scope>} */
async function execute(code, around, name, timers) {
  let scope = around;
  const run = around(`(async (__keep) => { __keep((__text) => eval(__text)); ${code}\n})\n//# sourceURL=${name}`);
  await timers.valueOf(
    run((/** @type {Scope} */ kept) => {
      scope = kept;
    }),
  );
  return scope;
}

/** @param {string} code @param {Case} test @param {any} printing the runner's console module @returns {Promise<Partial<Run> | null>} */
async function failureOf(code, test, { createConsole, show }) {
  let printed = "";
  const write = (/** @type {string} */ _stream, /** @type {string} */ text) => {
    if (printed.length < MOST_PRINTED) printed += text;
  };
  const [timers, typed] = [new Timers(), [...test.input]];
  Object.assign(console, createConsole(write));
  Object.assign(globalThis, { prompt: () => typed.shift() ?? null, alert: console.log });
  const globals = new Set(Object.keys(globalThis));
  try {
    const scope = await execute(code, await execute(test.before, evaluate, "test.js", timers), "main.js", timers);
    if (test.call) printed = "";
    const value = await timers.valueOf(scope(test.call));
    if (test.prints === null) {
      const holds = test.gives !== null && matches(value, evaluate(`(${test.gives})`));
      return holds ? null : { actual: show(value), output: printed };
    }
    await timers.finish();
    if (timers.thrown.length) throw timers.thrown[0];
    return tidy(printed) === tidy(test.prints) ? null : { actual: tidy(printed) || "(nothing)" };
  } catch (error) {
    if (!(error instanceof Error)) return { error: `Uncaught ${show(error)}`, output: printed };
    if ([error.name, error.constructor.name].includes(test.raises ?? "")) return null;
    const line = Number(/main\.js:(\d+)/.exec(String(error.stack))?.[1] ?? 0);
    return { error: String(error), line, source: code.split("\n")[line - 1]?.trim() ?? "", output: printed };
  } finally {
    timers.cancel();
    for (const name of Object.keys(globalThis)) if (!globals.has(name)) Reflect.deleteProperty(globalThis, name);
  }
}

/**
 * @param {import("../types.js").Program} program @param {any} printing @param {(run: Run) => void} ifStopped
 * @returns {Promise<Run>}
 */
export async function judge({ code, tests = [] }, printing, ifStopped) {
  const total = tests.length;
  try {
    evaluate(`(async () => { ${code}\n})`);
  } catch (error) {
    return { outcome: "error", error: String(error), total };
  }
  let passed = 0;
  /** @type {Run | undefined} */
  let first;
  for (const test of tests) {
    const example = { call: test.label, expected: test.expected };
    ifStopped({ ...(first ?? { outcome: "slow", ...example }), passed, total });
    const failure = await failureOf(code, test, printing);
    if (failure) first ??= { outcome: "failed", ...example, ...failure };
    else passed += 1;
  }
  return { outcome: "passed", ...first, passed, total };
}
