/** Fetches what a run needs. The sandbox can fetch nothing itself, so no way in is left to serve as a way out. */

const PYODIDE_FILES = ["pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip"];
const PYTHON_MODULES = ["explaining", "files", "harness", "plots", "stepping"].map((name) => `meno_runner/${name}.py`);
const SOURCES = {
  python: { language: "python.js", ...Object.fromEntries(PYTHON_MODULES.map((path) => [path, path])) },
  javascript: { language: "javascript.js", console: "console.js", modules: "modules.js", node: "node.js" },
};
const HASHES = JSON.parse(document.querySelector("script[type=importmap]").textContent).integrity;

/** @type {Map<string, Promise<object>>} */
const kept = new Map();

/** @param {import("./languages.js").Language} language @param {string} pyodideAddress */
export function supplies(language, pyodideAddress) {
  if (!kept.has(language)) {
    const fetching = fetchAll(language, pyodideAddress);
    kept.set(language, fetching);
    fetching.catch(() => kept.delete(language));
  }
  return kept.get(language);
}

/** @param {import("./languages.js").Language} language @param {string} pyodideAddress */
async function fetchAll(language, pyodideAddress) {
  const sources = Object.entries({ worker: "worker.js", replay: "replay.js", ...SOURCES[language] }).map(
    async ([role, name]) => [role, await (await get(new URL(`inside/${name}`, import.meta.url))).text()],
  );
  const files = (language === "python" ? PYODIDE_FILES : []).map(async (name) => [
    name,
    await (await get(pyodideAddress + name)).arrayBuffer(),
  ]);
  const [texts, binaries] = await Promise.all([Promise.all(sources), Promise.all(files)]);
  return { sources: Object.fromEntries(texts), pyodide: Object.fromEntries(binaries) };
}

/** @param {string | URL} address @param {string} [integrity] @param {AbortSignal} [signal] */
export async function get(address, integrity = HASHES[address], signal = undefined) {
  const response = await fetch(address, { integrity, signal });
  if (!response.ok) throw new Error(`${response.status} for ${address}`);
  return response;
}
