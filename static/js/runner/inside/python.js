/** Starts Pyodide from the files that the page handed in, and gives it the program. */

// Pyodide wants an address to fetch its parts from. This one is never contacted.
const NOWHERE = "https://pyodide.invalid/";
const LIBRARY = "/opt/meno";

/** @param {any} job @param {Terminal} terminal */
export async function run({ program, packages, sources, pyodide }, terminal) {
  const python = await boot(pyodide, terminal);
  await serving(packages.wheels, () => python.loadPackage(packages.names, { messageCallback() {} }));
  python.FS.mkdirTree(`${LIBRARY}/meno_runner`);
  for (const [path, text] of Object.entries(sources)) {
    if (path.endsWith(".py")) python.FS.writeFile(`${LIBRARY}/${path}`, text);
  }
  python.runPython(`import sys; sys.path.append("${LIBRARY}")`);
  const { prepare, main } = python.pyimport("meno_runner.harness");
  prepare(JSON.stringify(packages.imports), terminal);
  for (const [stream, attach] of [["output", python.setStdout], ["error", python.setStderr]]) {
    const decoder = new TextDecoder();
    attach({
      write(/** @type {Uint8Array} */ bytes) {
        terminal.write(stream, decoder.decode(bytes, { stream: true }));
        return bytes.length;
      },
    });
  }
  terminal.start();
  const call = "Suspending" in WebAssembly ? main.callPromising.bind(main) : main;
  terminal.end(await call(JSON.stringify({ ...program, unfetched: packages.unfetched }), terminal));
}

/** @param {Record<string, ArrayBuffer>} files @param {Terminal} terminal */
export async function boot(files, terminal) {
  // Pyodide only logs a damaged binary, and then waits for ever.
  if (!WebAssembly.validate(files["pyodide.asm.wasm"])) throw new Error("Its WebAssembly cannot run here.");
  // Pyodide refuses a worker that has this, and a sandboxed page cannot start the other kind.
  globalThis.importScripts = undefined;
  const { loadPyodide } = await terminal.load(files["pyodide.mjs"]);
  const { default: createPyodideModule } = await terminal.load(files["pyodide.asm.mjs"]);
  return serving(files, () => loadPyodide({ indexURL: NOWHERE, createPyodideModule }));
}

/** Answers what Pyodide fetches meanwhile. @param {Record<string, ArrayBuffer>} files @param {() => Promise<any>} load */
async function serving(files, load) {
  const realFetch = fetch;
  globalThis.fetch = async (address) =>
    new Response(files[String(address).split("/").pop()], { headers: { "Content-Type": "application/wasm" } });
  const loaded = await load();
  globalThis.fetch = realFetch;
  return loaded;
}
