/** The little of Node.js that a first course uses, and a true reason for what is not here. */

/** @typedef {import("../program.js").File} File */

const ELSEWHERE = "That is no fault of the program";
const MISSING = /^(?:Can't find variable: )?(\w+)(?: is not defined)?$/;
const OF_A_PAGE = /^(?:document|window|localStorage|sessionStorage|getComputedStyle|DOMParser|Image|Audio|HTML\w*Element)$/;
const OF_NODE = /^(?:Buffer|global|setImmediate|clearImmediate)$/;
const ASK_INSTEAD = "To read what is typed, use prompt().";

/** @param {unknown} error @returns {string} a line on why it happened, if the sandbox is the reason */
export function explain(error) {
  const name = (error instanceof ReferenceError && MISSING.exec(error.message)?.[1]) || "";
  if (OF_A_PAGE.test(name)) {
    return `${name} belongs to a web page, and code runs here without one. ${ELSEWHERE}: open it with its HTML file.\n`;
  }
  if (OF_NODE.test(name)) return `${name} belongs to Node.js, and code runs in your browser. ${ELSEWHERE}: run it with Node.js.\n`;
  const isOffline = error instanceof TypeError && /^(Failed to fetch$|NetworkError|Load failed)/.test(error.message);
  return isOffline ? "Programs cannot reach the network from here.\n" : "";
}

/** A module that names what it lacks. @template {object} T @param {string} name @param {T} members @returns {T} */
function partOf(name, members) {
  return new Proxy(members, {
    get(target, key) {
      // `await` asks every object for `then`.
      if (key in target || typeof key === "symbol" || key === "then") return Reflect.get(target, key);
      const advice = key === "stdin" ? ` ${ASK_INSTEAD}` : "";
      throw new Error(`${name}.${key} is not available here. ${name} has only ${Object.keys(target).join(", ")}.${advice}`);
    },
  });
}

/** @param {Map<string, File>} files @param {(name: string, text: string, isBinary: boolean) => void} save */
function fileSystem(files, save) {
  const nameOf = (/** @type {string} */ path) => String(path).replace(/^(\.\/)+/, "");
  /** @param {string} path */
  function readFileSync(path) {
    const file = files.get(nameOf(path));
    if (file?.isBinary) throw new Error(`${path} is not text, and only text files can be read here.`);
    if (file) return file.text;
    const message = `ENOENT: no such file or directory, open '${path}'. The workspace has ${[...files.keys()].join(", ")}.`;
    throw Object.assign(new Error(message), { code: "ENOENT" });
  }
  /** @param {string} path @param {string} text */
  function writeFileSync(path, text) {
    if (typeof text !== "string") throw new TypeError('The "data" argument must be of type string.');
    files.set(nameOf(path), { name: nameOf(path), text });
    save(nameOf(path), text, false);
  }
  const existsSync = (/** @type {string} */ path) => files.has(nameOf(path));
  const appendFileSync = (/** @type {string} */ path, /** @type {string} */ text) =>
    writeFileSync(path, (existsSync(path) ? readFileSync(path) : "") + text);
  return partOf("fs", { readFileSync, writeFileSync, appendFileSync, existsSync });
}

/**
 * Defines `process`.
 * @param {string} entry @param {Map<string, File>} files @param {any} terminal see worker.js
 * @returns {(name: string) => unknown} gives a module by its name, or throws the reason why not
 */
export function standInForNode(entry, files, terminal) {
  const stream = (/** @type {string} */ name) => ({ write: (/** @type {unknown} */ text) => terminal.write(name, String(text)) });
  /** @param {number} [status] */
  function exit(status) {
    if (status) terminal.write("error", `Exit status ${status}\n`);
    terminal.end(Boolean(status));
  }
  const process = partOf("process", { argv: ["node", entry], env: {}, stdout: stream("output"), stderr: stream("error"), exit });
  Object.assign(globalThis, { process });
  const modules = new Map(Object.entries({ fs: fileSystem(files, terminal.save), process, "prompt-sync": () => prompt }));
  return (wanted) => {
    const name = wanted.replace(/^node:/, "");
    if (modules.has(name)) return modules.get(name);
    const own = [name, `${name}.js`].some((one) => files.has(one));
    if (own) throw new Error(`Cannot find module '${wanted}'. A file of yours is named with a dot first: './${wanted}'.`);
    const advice = name.startsWith("readline") ? ASK_INSTEAD : `${ELSEWHERE}: run it with Node.js.`;
    throw new Error(`'${wanted}' is not available. Code runs in your browser, with your own files and a part of fs. ${advice}`);
  };
}
