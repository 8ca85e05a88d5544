/**
 * Runs Biome's linter and `tsc --checkJs --strict` on every JavaScript file of the project, except those in
 * unchecked-javascript.txt. They were released before there were checks, so that list only ever gets shorter.
 */
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";

process.chdir(fileURLToPath(new URL("..", import.meta.url)));

const UNCHECKED = new Set(readFileSync("scripts/unchecked-javascript.txt", "utf8").trim().split(/\r?\n/));
const BIOME = "node_modules/@biomejs/biome/bin/biome";
const TSC = "node_modules/typescript/bin/tsc";
const STRICT = "--allowJs --checkJs --strict --noEmit --skipLibCheck --module preserve --target es2024";
// Checked apart, so that a page cannot use Node's globals, nor a script the browser's.
const IN_BROWSER = "--lib es2024,dom";
const IN_NODE = "--lib es2024 --types node";

/** @param {string} folder @returns {string[]} its JavaScript, without hidden folders and installed packages */
function javascriptIn(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = posix.join(folder, entry.name);
    if (!entry.isDirectory()) return /\.[cm]?js$/.test(path) ? [path] : [];
    const installed = entry.name === "node_modules" || existsSync(`${path}/pyvenv.cfg`);
    return installed || entry.name.startsWith(".") ? [] : javascriptIn(path);
  });
}

/** @param {string[]} files @returns {boolean} whether they passed */
function lint(files) {
  const command = [BIOME, "lint", "--error-on-warnings", "--max-diagnostics=none", ...files];
  return spawnSync(process.execPath, command, { stdio: "inherit" }).status === 0;
}

/**
 * tsc also reports on whatever the files import. An unchecked file lends its types; its own errors are dropped.
 * @param {string[]} files @param {string} environment @returns {boolean} whether they passed
 */
function checkTypes(files, environment) {
  if (files.length === 0) return true;
  const command = [TSC, ...`${STRICT} ${environment} --pretty false`.split(" "), ...files];
  const { status, stdout } = spawnSync(process.execPath, command, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
  });
  // An error is a line that starts with `path(line,column)`, and the indented lines below it.
  const errors = stdout.split(/\n(?! )/).filter(Boolean);
  const counted = errors.filter((error) => !UNCHECKED.has(error.replace(/\(\d+,\d+\).*/s, "")));
  for (const error of counted) console.error(error);
  const crashed = status !== 0 && errors.length === 0;
  return !crashed && counted.length === 0;
}

if (!existsSync(BIOME) || !existsSync(TSC)) {
  console.error("Biome and TypeScript are not installed: run npm ci");
  process.exit(1);
}
const files = javascriptIn(".").filter((path) => !UNCHECKED.has(path));
const scripts = files.filter((path) => path.startsWith("scripts/"));
const pages = files.filter((path) => !scripts.includes(path));
const passed = [lint(files), checkTypes(pages, IN_BROWSER), checkTypes(scripts, IN_NODE)];
process.exitCode = passed.every(Boolean) ? 0 : 1;
