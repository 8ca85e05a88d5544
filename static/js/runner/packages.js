/** Fetches the packages of Pyodide's own that a program imports, such as numpy, with all that they depend on. */
import { languageOf } from "./languages.js";
import { filesUsedBy } from "./program.js";
import { get } from "./supplies.js";

/**
 * @typedef {{name: string, file_name: string, sha256: string, imports: string[], depends: string[]}} Package
 * @typedef {object} Packages
 * @property {string[]} names those to install
 * @property {Record<string, ArrayBuffer>} wheels their files
 * @property {string[]} imports the modules of theirs that the program names
 * @property {string[]} unfetched the modules whose package could not be fetched
 */

const IMPORT = /(?:^|[;:])[ \t]*(?:from[ \t]+([\w.]+)[ \t]+import\b|import[ \t]+([\w. \t,]+))/gm;
// They would be downloaded only to fail, for want of a window or the network.
const UNUSABLE = ["pygame", "requests", "httpx", "aiohttp", "micropip", "openai"];
const PATIENCE_MS = 120_000;

/** @type {Map<string, ArrayBuffer>} */
const kept = new Map();

/** @param {import("./program.js").Program} program @returns {string[]} but for its own files */
function importsOf(program) {
  const own = program.files.map(({ name }) => name.replace(/\.py$|\/.*/, ""));
  return filesUsedBy(program)
    .flatMap(({ name, text }) => (languageOf(name) ? [...text.matchAll(IMPORT)] : []))
    .flatMap(([, from, list]) => from ?? list.split(",").map((one) => one.trim().split(/\s/)[0]))
    .filter((module) => ![...own, ...UNUSABLE].includes(module.split(".")[0]));
}

/** @param {Package} first @param {Record<string, Package>} all */
function withDependencies(first, all) {
  const needed = new Set([first]);
  for (const { depends } of needed) {
    for (const name of depends) needed.add(all[name.toLowerCase().replace(/[_.]/g, "-")]);
  }
  return [...needed];
}

/** @param {Package} wanted @param {string} address */
async function download({ file_name, sha256 }, address) {
  const digest = btoa(sha256.replace(/../g, (byte) => String.fromCharCode(Number.parseInt(byte, 16))));
  const response = await get(address + file_name, `sha256-${digest}`, AbortSignal.timeout(PATIENCE_MS));
  kept.set(file_name, await response.arrayBuffer());
}

/**
 * The page decides this from the program's text, so that a running program has no say in what is requested.
 * @param {import("./program.js").Program} program @param {{packages: Record<string, Package>}} lock Pyodide's
 * @param {string} address of the packages' folder @param {() => void} onFetch called if there is a download to wait for
 * @returns {Promise<Packages>}
 */
export async function packagesFor(program, { packages: all }, address, onFetch) {
  const wanted = importsOf(program).flatMap((module) => {
    const found = Object.values(all).find(({ imports }) => imports.some((name) => `${module}.`.startsWith(`${name}.`)));
    return found ? [{ module, needs: withDependencies(found, all) }] : [];
  });
  const lacking = new Set(wanted.flatMap(({ needs }) => needs).filter(({ file_name }) => !kept.has(file_name)));
  if (lacking.size) onFetch();
  await Promise.allSettled([...lacking].map((one) => download(one, address)));
  const whole = wanted.filter(({ needs }) => needs.every(({ file_name }) => kept.has(file_name)));
  const files = whole.flatMap(({ needs }) => needs.map(({ file_name }) => file_name));
  return {
    names: whole.map(({ needs }) => needs[0].name),
    wheels: Object.fromEntries([...kept].filter(([file]) => files.includes(file))),
    imports: whole.map(({ module }) => module),
    unfetched: wanted.filter((one) => !whole.includes(one)).map(({ module }) => module.split(".")[0]),
  };
}
