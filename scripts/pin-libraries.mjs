/**
 * Prints api/meno/web/libraries.json: the version of each installed package that a page loads, and a hash of each
 * file that it loads. The server needs them most where nothing is installed.
 */
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { posix } from "node:path";

const PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"];

const read = (/** @type {string} */ path) => readFileSync(new URL(`../${path}`, import.meta.url));
const manifest = (/** @type {string} */ folder) => JSON.parse(read(`${folder}/package.json`).toString());

/** @param {string} name @param {string[]} files */
function pin(name, files) {
  const hash = (/** @type {string} */ file) => createHash("sha384").update(read(`node_modules/${name}/${file}`));
  const hashes = files.map((file) => [posix.normalize(file), `sha384-${hash(file).digest("base64")}`]);
  return [name, { version: manifest(`node_modules/${name}`).version, files: Object.fromEntries(hashes) }];
}

const modules = new Set(Object.keys(manifest(".").dependencies).filter((name) => name !== "pyodide"));
// The loop also reaches what is added to the set meanwhile.
for (const name of modules) {
  for (const needed of Object.keys(manifest(`node_modules/${name}`).dependencies ?? {})) modules.add(needed);
}
const pins = [...modules].sort().map((name) => pin(name, [manifest(`node_modules/${name}`).exports.import]));
console.log(JSON.stringify(Object.fromEntries([...pins, pin("pyodide", PYODIDE_FILES)]), null, 2));
