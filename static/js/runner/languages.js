/** The languages that can be run. @typedef {"python" | "javascript"} Language */

export const LABELS = { python: "Python", javascript: "JavaScript" };

/** @param {string} name as on a code fence @returns {Language | null} */
export function runnable(name) {
  if (["python", "python3", "py", "py3"].includes(name)) return "python";
  return ["javascript", "js", "mjs", "node", "nodejs"].includes(name) ? "javascript" : null;
}
