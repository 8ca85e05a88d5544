/** Starts Pyodide with the judge's package in it. */

const HOME = "/opt/meno";

/**
 * @param {{sources: Record<string, string>, pyodide: Record<string, ArrayBuffer>}} supplied
 * @param {(source: string | ArrayBuffer) => Promise<any>} load
 * @returns {Promise<(program: string) => object>}
 */
export async function start({ sources, pyodide }, load) {
  const python = await (await load(sources.language)).boot(pyodide, { load });
  python.FS.mkdirTree(`${HOME}/meno_judge`);
  for (const [name, text] of Object.entries(sources)) {
    if (name.startsWith("meno_judge/")) python.FS.writeFile(`${HOME}/${name}`, text);
  }
  python.runPython(`import sys; sys.path.append("${HOME}")`);
  const [trial, exercise] = ["trial", "exercise"].map((name) => python.pyimport(`meno_judge.${name}`).judge);
  return (program) => JSON.parse((JSON.parse(program).tests?.length ? exercise : trial)(program));
}
