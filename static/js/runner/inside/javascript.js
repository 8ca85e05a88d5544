/** Runs a JavaScript program until it has nothing left to wait for. */

const MOST_FRAMES = 10;
const MOST_LINE_CHARS = 200;
// Time for what the browser settles by itself, such as the report of an unhandled rejection.
const SETTLE_MS = 50;

// A program's own globals may take these names.
const { setTimeout: later, clearTimeout: cancel, setInterval: every } = globalThis;

/** @param {any} job @param {Terminal} terminal */
export async function run({ program, sources }, terminal) {
  const { Modules, isModule } = await terminal.load(sources.modules);
  const { standInForNode, explain } = await terminal.load(sources.node);
  const files = new Map(program.files.map((file) => [file.name, file]));
  const code = files.get(program.entry).text;
  const modules = new Modules(files, standInForNode(program.entry, files, terminal));
  const { createConsole, show } = await terminal.load(sources.console);
  const printer = createConsole(terminal.write);
  Object.assign(console, printer);
  globalThis.alert = (message = "") => printer.log(String(message));
  globalThis.prompt = (question = "") => {
    terminal.write("output", String(question).replace(/\S$/, "$& "));
    return terminal.readLine();
  };
  globalThis.confirm = (question = "") => /^\s*(y|ok)/i.test(prompt(`${question} (y/n)`) ?? "");

  /** @param {unknown} error @param {{name: string, number: number}} [place] */
  function fail(error, place) {
    const what = error instanceof Error ? modules.withNames(String(error)) : show(error);
    terminal.write("error", `Uncaught ${what}\n${trace(error, files, place)}${explain(error)}`);
    terminal.end(true);
  }
  addEventListener("error", (event) => {
    event.preventDefault();
    fail(event.error, { name: modules.blamed(event.filename) ?? program.entry, number: event.lineno });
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
    let script;
    try {
      if (isModule(code)) return waitFor(import(modules.addressOf(program.entry)).catch(reportError));
      script = modules.asMain(program.entry);
    } catch (error) {
      // An import that is not there fails in the linker, whose line is none of the program's.
      if (error instanceof SyntaxError) throw error;
      return fail(error);
    }
    const result = (0, eval)(`${awaits ? `(async () => {${script}\n})()` : script}${modules.label(program.entry)}`);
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

/**
 * The program's own frames, each with its line.
 * @param {any} error @param {Map<string, {text: string}>} files @param {{name: string, number: number}} [place]
 */
function trace(error, files, place) {
  const lineAt = ({ name, number }) => files.get(name)?.text.split("\n")[number - 1];
  const named = new Map([...files.keys()].map((name) => [encodeURI(name), name]));
  const frames = [...String(error?.stack).matchAll(/^(?:\s+at (?:(.*) \(|async )?|(.*)@)(\S+):(\d+):\d+/gm)]
    .map(([, caller, other, file, number]) => ({ caller: caller ?? other, name: named.get(file), number: Number(number) }))
    .filter((frame) => lineAt(frame) !== undefined);
  // A syntax error's stack leads to the line that asked for the file, and not into the file.
  if (place?.number && (!frames.length || (error instanceof SyntaxError && frames[0].name !== place.name))) {
    frames.unshift({ ...place, number: Math.min(place.number, files.get(place.name).text.split("\n").length) });
  }
  return frames
    .slice(0, MOST_FRAMES)
    .map((frame) => {
      const where = `${frame.name}:${frame.number}`;
      const source = lineAt(frame).trim().slice(0, MOST_LINE_CHARS);
      return `  at ${frame.caller && !/\beval$/.test(frame.caller) ? `${frame.caller} (${where})` : where}\n    ${source}\n`;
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
