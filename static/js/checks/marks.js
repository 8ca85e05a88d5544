/** Shows what a run came to: under the learner's message, and under each code block of a reply. */
import { textElement } from "../dom.js";

/** @typedef {import("./types.js").Run} Run */

const NEEDS = {
  input: "it waits for input",
  library: "it needs a library or a service that is not here",
  file: "it needs a file that is not here",
  context: "it is part of a longer program",
  time: "it needs more time",
  interpreter: "the interpreter is not available",
};
const NOT_CODE = ["text", "txt", "plaintext", "output", "console", "pytb", "bash", "sh", "shell", "csv", "json", "math"];

/** @param {Run | null | undefined} run */
export const isFailure = (run) => ["failed", "error", "slow"].includes(run?.outcome ?? "");

/** @param {Run} run */
export function headline({ outcome, passed = 0, total = 0, error, line, output, needs }) {
  const examples = `${total} ${total === 1 ? "example" : "examples"}`;
  return {
    passed: `Passes ${passed} of ${examples}`,
    failed: `Failed ${total - passed} of ${examples}`,
    error: `Failed${line ? ` on line ${line}` : ""}: ${error}`,
    slow: "Failed: it had to be stopped before it finished",
    ran: output ? "Ran with this output" : "Ran, and printed nothing",
    skipped: needs ? `Not run: ${NEEDS[needs]}` : "Not run",
  }[outcome];
}

/** @param {Run} run @param {string} [callName] @returns {HTMLElement[]} */
export function details({ outcome, call, expected, actual, error, line, source, output, steps = [] }, callName = "Example") {
  const rows = [
    [callName, call],
    ["Expected", expected],
    ["Got", outcome === "failed" ? error || actual : ""],
    [`Line ${line}`, source],
    ["Output", output?.trimEnd()],
    ["Last steps", steps.map((step) => `${step.line}  ${step.source}${step.values && `   # ${step.values}`}`).join("\n")],
  ].flatMap(([name, value]) => (name && value ? [textElement("dt", name), textElement("dd", value)] : []));
  if (!rows.length) return [];
  const list = document.createElement("dl");
  list.tabIndex = 0;
  list.append(...rows);
  return [list];
}

/** @param {Run | "running"} run @param {string} [subject] @returns {HTMLElement} */
export function runMark(run, subject = "") {
  const mark = document.createElement("div");
  mark.className = "run-mark";
  mark.dataset.outcome = run === "running" ? run : run.outcome;
  const heading = textElement("p", run === "running" ? "Running it…" : headline(run));
  if (subject) heading.prepend(textElement("span", subject));
  mark.append(heading, ...(run === "running" ? [] : details(run)));
  return mark;
}

/** @param {Element} answer @returns {{block: number, element: HTMLElement, label: string, code: string}[]} */
export function codeBlocksOf(answer) {
  // The server numbers every fence, also one that is shown as a formula.
  return [.../** @type {NodeListOf<HTMLElement>} */ (answer.querySelectorAll(".code-block, .formula.fenced"))]
    .map((element, block) => {
      const code = element.querySelector("pre")?.textContent ?? "";
      return { block, element, label: element.dataset.language ?? "", code };
    })
    .filter(({ label, code }) => (label ? !NOT_CODE.includes(label) : /\w\(|=/.test(code)));
}

/** @param {Element} block @param {Run | "running"} run */
export function markBlock(block, run) {
  block.querySelector(".run-mark")?.remove();
  block.append(runMark(run));
}

/** @param {{agent_type?: string, hint_level?: number}} exchange */
export const isStrict = ({ agent_type, hint_level }) => agent_type === "strict" || Boolean(hint_level);

/**
 * The normal tutor's code is never left to look tried when it was not.
 * @param {Element} answer
 * @param {{agent_type?: string, hint_level?: number, checks?: import("./types.js").Check[]}} exchange
 */
export function markAnswer(answer, { checks = [], ...exchange }) {
  if (isStrict(exchange)) return;
  for (const { block, element } of codeBlocksOf(answer)) {
    markBlock(element, checks.find((check) => check.block === block) ?? { outcome: "skipped" });
  }
}
