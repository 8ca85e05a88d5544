/** Lets the JavaScript files of a workspace `import` and `require` each other. */

/** @typedef {import("../program.js").File} File */

const STATEMENT =
  /^[ \t]*(?:import\b\s*[\w${*"']|export\s+(?:default|const|let|var|function|class|async)\b|export\s*[{*])/m;
const STATIC = /((?:^|;)[ \t]*(?:(?:import|export)\b[^"'`;()=]*?\bfrom|import)\s*)(["'])(.+?)\2/gm;
const DYNAMIC = /(\bimport\s*\(\s*)(["'])(\..+?)\2/g;
// biome-ignore lint/security/noGlobalEval: running the learner's code is this sandbox's purpose
const evaluate = globalThis.eval;

/** @param {string} code */
export const isModule = (code) => STATEMENT.test(code);

export class Modules {
  /** Each ES module's address; empty while its imports are being found. @type {Map<string, string>} */
  #addresses = new Map();
  /** @type {Map<string, {exports: any}>} */
  #required = new Map();
  /** The file that `require` could not parse. @type {string | undefined} */
  #unparsed;
  /** What an ES module imports from Node.js, JSON or CommonJS. @type {unknown[]} */
  #lent = [];
  #files;
  #builtIn;

  /** @param {Map<string, File>} files @param {(name: string) => unknown} builtIn gives a module of Node's, or throws */
  constructor(files, builtIn) {
    this.#files = files;
    this.#builtIn = builtIn;
    Object.defineProperty(globalThis, "__lent", { value: this.#lent });
  }

  /** The ending that gives a script its name in a stack trace. @param {string} name */
  label(name) {
    return `\n//# sourceURL=${encodeURI(name)}`;
  }

  /** The file that an error event is about, if not the main one. @param {string} address */
  blamed(address) {
    const isIt = (/** @type {string} */ name) => [this.#addresses.get(name), encodeURI(name)].includes(address);
    return this.#unparsed ?? [...this.#files.keys()].find(isIt);
  }

  /** Gives a script the globals of CommonJS. @param {string} name @returns {string} its code */
  asMain(name) {
    const module = { exports: {} };
    this.#required.set(name, module);
    const require = Object.assign(this.#requireFrom(name), { main: module });
    Object.assign(globalThis, { require, module, exports: module.exports, __dirname: ".", __filename: name });
    return this.#linked(name, DYNAMIC, this.#text(name));
  }

  /** @param {string} name of a file @returns {string} an address to import it from */
  addressOf(name) {
    const known = this.#addresses.get(name);
    if (known === "") throw new Error(`${name} imports a file that imports it back. Such a circle cannot be run here.`);
    if (known) return known;
    this.#addresses.set(name, "");
    const code = this.#linked(name, DYNAMIC, this.#linked(name, STATIC, this.#text(name)));
    const address = this.#publish(code + this.label(name));
    this.#addresses.set(name, address);
    return address;
  }

  /** The browser's errors know a module only by its address. @param {string} message */
  withNames(message) {
    return [...this.#addresses].reduce((text, [name, address]) => (address ? text.replaceAll(address, name) : text), message);
  }

  /** @param {string} name */
  #text(name) {
    return (this.#files.get(name)?.text ?? "").replace(/^#!/, "//");
  }

  /** @param {string} code */
  #publish(code, type = "text/javascript") {
    return URL.createObjectURL(new Blob([code], { type }));
  }

  /** @param {string} from @param {RegExp} pattern @param {string} code */
  #linked(from, pattern, code) {
    return code.replace(pattern, (_, before, _quote, wanted) => `${before}"${this.#importable(wanted, from)}"`);
  }

  /** @param {string} wanted @param {string} from */
  #importable(wanted, from) {
    const name = wanted.startsWith(".") ? this.#find(wanted, from) : "";
    if (name.endsWith(".json")) return this.#publish(this.#text(name), "application/json");
    if (name && !/\bmodule\.exports\b|^exports\./m.test(this.#text(name))) return this.addressOf(name);
    const exports = this.#requireFrom(from)(wanted);
    const lent = `__lent[${this.#lent.push(exports) - 1}]`;
    const names = Object.keys(exports).filter((key) => /^[a-z_$][\w$]*$/i.test(key) && key !== "default");
    const named = names.map((key) => `const _${key} = ${lent}.${key}; export { _${key} as ${key} };`);
    return this.#publish(`export default ${lent}; ${named.join(" ")}`);
  }

  /** @param {string} wanted @param {string} from */
  #find(wanted, from) {
    const path = decodeURI(new URL(wanted, `file:///${encodeURI(from)}`).pathname.slice(1));
    const name = ["", ".js", ".json", "/index.js"].map((end) => path + end).find((one) => this.#files.has(one));
    if (name) return name;
    throw new Error(`Cannot find module '${wanted}'. The workspace has ${[...this.#files.keys()].join(", ")}.`);
  }

  /** @param {string} from @returns {(wanted: string) => any} */
  #requireFrom(from) {
    return (wanted) => (wanted.startsWith(".") ? this.#require(this.#find(wanted, from)) : this.#builtIn(wanted));
  }

  /** @param {string} name */
  #require(name) {
    const known = this.#required.get(name);
    if (known) return known.exports;
    const code = this.#text(name);
    if (name.endsWith(".json")) return JSON.parse(code);
    if (isModule(code)) throw new Error(`${name} uses import or export, so load it with import and not with require.`);
    const module = { exports: {} };
    this.#required.set(name, module);
    this.#unparsed = name;
    const run = evaluate(`(function (module, exports, require) {${code}\n})${this.label(name)}`);
    this.#unparsed = undefined;
    run.call(module.exports, module, module.exports, this.#requireFrom(name));
    return module.exports;
  }
}
