/** Runs a JavaScript program until it has nothing left to wait for. */

const PROGRAM = "main.js";
const MOST_FRAMES = 10;
const MOST_LINE_CHARS = 200;
// Time for what the browser settles by itself, such as the report of an unhandled rejection.
const SETTLE_MS = 50;

// A program's own globals may take these names.
const { setTimeout: later, clearTimeout: cancel, setInterval: every } = globalThis;

/** @param {any} job @param {Terminal} terminal */
export async function run({ code, sources }, terminal) {
  const { createConsole, show } = await terminal.load(sources.console);
  const printer = createConsole(terminal.write);
  Object.assign(console, printer);
  globalThis.alert = (message = "") => printer.log(String(message));
  globalThis.prompt = (question = "") => {
    terminal.write("output", String(question).replace(/\S$/, "$& "));
    return terminal.readLine();
  };
  globalThis.confirm = (question = "") => /^\s*(y|ok)/i.test(prompt(`${question} (y/n)`) ?? "");

  /** @param {unknown} error @param {number} [line] */
  function fail(error, line) {
    const what = error instanceof Error ? String(error) : show(error);
    terminal.write("error", `Uncaught ${what}\n${trace(error, code, line)}`);
    terminal.end(true);
  }
  addEventListener("error", (event) => {
    event.preventDefault();
    fail(event.error, event.lineno);
  });
  addEventListener("unhandledrejection", (event) => {
    event.preventDefault();
    fail(event.reason);
  });

  const waitFor = watchPendingWork(() => terminal.end(false));
  const awaits = needsAsync(code);
  terminal.start();
  // Left uncaught, because only the error event knows the line of a syntax error.
  setTimeout(() => {
    const result = (0, eval)(`${awaits ? `(async () => {${code}\n})()` : code}\n//# sourceURL=${PROGRAM}`);
    if (awaits) waitFor(result);
  });
}

/** @param {string} code */
function needsAsync(code) {
  try {
    new Function(code);
    return false;
  } catch {
    return /\bawait\b/.test(code);
  }
}

/** The program's own frames, each with its line. @param {any} error @param {string} code @param {number} [line] */
function trace(error, code, line) {
  const lines = code.split("\n");
  const frames = [...String(error?.stack).matchAll(/^(?:\s+at (?:(.*) \()?|(.*)@)main\.js:(\d+):\d+/gm)].map(
    ([, name, otherName, number]) => ({ name: name ?? otherName, number: Number(number) }),
  );
  if (!frames.length && line) frames.push({ name: "", number: Math.min(line, lines.length) });
  return frames
    .filter(({ number }) => number <= lines.length)
    .slice(0, MOST_FRAMES)
    .map(({ name, number }) => {
      const place = `${PROGRAM}:${number}`;
      const source = lines[number - 1].trim().slice(0, MOST_LINE_CHARS);
      return `  at ${name && name !== "eval" ? `${name} (${place})` : place}\n    ${source}\n`;
    })
    .join("");
}

/** @param {() => void} onIdle @returns {(promise: Promise<unknown>) => Promise<unknown>} adds to what is waited for */
function watchPendingWork(onIdle) {
  const pending = new Set();
  let check = 0;
  /** @param {unknown} work */
  function done(work) {
    pending.delete(work);
    cancel(check);
    check = later(() => pending.size || onIdle(), SETTLE_MS);
  }
  /** @param {Function} schedule @param {boolean} repeats */
  function watched(schedule, repeats) {
    return (/** @type {any} */ action, /** @type {number} */ delay, /** @type {unknown[]} */ ...given) => {
      const timer = schedule(() => {
        if (typeof action === "function") action(...given);
        if (!repeats) done(timer);
      }, delay);
      pending.add(timer);
      return timer;
    };
  }
  /** @param {Promise<unknown>} promise */
  function waitFor(promise) {
    pending.add(promise);
    return promise.finally(() => done(promise));
  }
  const realFetch = fetch;
  globalThis.fetch = (...given) => waitFor(realFetch(...given));
  globalThis.setTimeout = watched(later, false);
  globalThis.setInterval = watched(every, true);
  globalThis.clearTimeout = globalThis.clearInterval = (timer) => {
    cancel(timer);
    done(timer);
  };
  return waitFor;
}
