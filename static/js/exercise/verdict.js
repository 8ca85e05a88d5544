/** Says how a check went: the test that failed with what it should give and gave, and the misconception behind it. */
import { details } from "../checks/marks.js";
import { counted, countedList } from "../counted.js";
import { textElement } from "../dom.js";
import { withCode } from "../problems.js";

/**
 * @typedef {import("../checks/types.js").Run} Run
 * @typedef {import("./types.js").Exercise} Exercise
 * @typedef {{correct: boolean, run: Run | null, misconception?: import("./types.js").Misconception | null}} Verdict
 */

/** @param {Run | null} run of a wrong answer; null for a prediction */
function shortfall(run) {
  if (!run) return "That is not what it prints.";
  if (run.outcome === "slow") return "It had to be stopped. Is there a loop that never ends?";
  if (run.outcome === "error") return `It stopped with an error. ${run.error}`;
  return `It passes ${run.passed} of ${counted(run.total ?? 0, "test")}, and fails this one.`;
}

/** @param {Run | null} run of a right answer */
function success(run) {
  if (!run) return "That is what it prints.";
  if (!run.total) return "It now runs to its end.";
  return run.total === 1 ? "It passes the test." : `It passes all ${run.total} tests.`;
}

/** @param {Exercise} exercise @param {Verdict} verdict @returns {[title: string, detail: string]} */
function wordsFor({ attempt }, { correct, run }) {
  if (!correct) return ["Not yet", shortfall(run)];
  if (attempt?.outcome !== "solved") return ["Right", success(run)];
  const effort = countedList([attempt.failures, "miss", "misses"], [attempt.hints, "hint"]);
  return [effort ? `Solved, after ${effort}` : "Solved at the first try", success(run)];
}

/** @param {string} hint its code is in backticks */
function hintLine(hint) {
  const line = document.createElement("p");
  line.append(...withCode(hint));
  return line;
}

/** @param {HTMLElement} box @param {Exercise} exercise @param {Verdict} verdict @returns {string} the same, to be spoken */
export function showVerdict(box, exercise, verdict) {
  const { correct, run, misconception } = verdict;
  const [title, detail] = wordsFor(exercise, verdict);
  // The steps are a button away, where they are drawn.
  const facts = run && !correct ? details({ ...run, steps: [] }, "Input") : [];
  box.hidden = false;
  box.dataset.outcome = correct ? "passed" : "failed";
  box.replaceChildren(textElement("h3", title), textElement("p", detail), ...facts);
  if (misconception) {
    const named = box.appendChild(textElement("div", "", "misconception prose"));
    named.append(textElement("p", "A common mistake", "exercise-facts"), textElement("strong", misconception.name), hintLine(misconception.hint));
  }
  return [...box.querySelectorAll("h3, p, dt, dd, strong")].map((part) => part.textContent).join("\n");
}
