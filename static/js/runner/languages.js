/** The languages that can be run. @typedef {"python" | "javascript"} Language */

export const LABELS = { python: "Python", javascript: "JavaScript" };
export const MAIN_FILES = { python: "main.py", javascript: "main.js" };

/** @param {string} name as on a code fence @returns {Language | null} */
export function runnable(name) {
  if (["python", "python3", "py", "py3"].includes(name)) return "python";
  return ["javascript", "js", "mjs", "node", "nodejs"].includes(name) ? "javascript" : null;
}

/** @param {string} name of a file @returns {Language | null} null for a data file */
export function languageOf(name) {
  if (/\.py$/i.test(name)) return "python";
  return /\.[cm]?js$/i.test(name) ? "javascript" : null;
}
