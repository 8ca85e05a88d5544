/** Starts Pyodide from the files that the page handed in, and gives it the program. */

// Pyodide wants an address to fetch its parts from. This one is never contacted.
const NOWHERE = "https://pyodide.invalid/";

/** @param {any} job @param {Terminal} terminal */
export async function run({ code, sources, pyodide: files }, terminal) {
  const python = await boot(files, terminal);
  for (const [stream, attach] of [["output", python.setStdout], ["error", python.setStderr]]) {
    const decoder = new TextDecoder();
    attach({
      write(/** @type {Uint8Array} */ bytes) {
        terminal.write(stream, decoder.decode(bytes, { stream: true }));
        return bytes.length;
      },
    });
  }
  const harness = python.toPy({});
  python.runPython(sources.harness, { globals: harness, filename: "<meno>" });
  const main = harness.get("main");
  terminal.start();
  const call = "Suspending" in WebAssembly ? main.callPromising.bind(main) : main;
  terminal.end(await call(code, terminal));
}

/** @param {Record<string, ArrayBuffer>} files @param {Terminal} terminal */
export async function boot(files, terminal) {
  // Pyodide only logs a damaged binary, and then waits for ever.
  if (!WebAssembly.validate(files["pyodide.asm.wasm"])) throw new Error("Its WebAssembly cannot run here.");
  const realFetch = fetch;
  globalThis.fetch = async (address) =>
    new Response(files[String(address).slice(NOWHERE.length)], { headers: { "Content-Type": "application/wasm" } });
  // Pyodide refuses a worker that has this, and a sandboxed page cannot start the other kind.
  globalThis.importScripts = undefined;
  const { loadPyodide } = await terminal.load(files["pyodide.mjs"]);
  const { default: createPyodideModule } = await terminal.load(files["pyodide.asm.mjs"]);
  const python = await loadPyodide({ indexURL: NOWHERE, createPyodideModule });
  globalThis.fetch = realFetch;
  return python;
}
