/** Runs an assignment's reference, starter and wrong code against its tests, as a learner's browser will run an answer. */
import { Interpreter } from "../checks/interpreter.js";
import { headline, isFailure } from "../checks/marks.js";
import { counted } from "../counted.js";

/**
 * @typedef {import("../checks/types.js").Case} Case
 * @typedef {import("../checks/types.js").Program & {tests: Case[]}} Program
 * @typedef {import("../checks/types.js").Run} Run
 * @typedef {import("./types.js").Finding} Finding
 *
 * @typedef {object} Report
 * @property {Finding[]} summary a bad one stops publishing, and a doubt has to be confirmed
 * @property {Map<number, Finding>} tests by index
 * @property {Map<number, Finding & {test?: number, got?: string}>} mistakes by index, with the index of the test that shows each
 */

export const interpreters = { python: new Interpreter("python"), javascript: new Interpreter("javascript") };

/** @param {Program} program @param {string} code @param {number} [from] the first test to run */
const judge = (program, code, from = 0) => interpreters[program.language].judge({ ...program, code, tests: program.tests.slice(from) });

/** @param {Program} program @param {Run} run @param {number} [from] @returns {number} -1 if it failed before any test */
const failedTest = ({ tests }, run, from = 0) => tests.findIndex(({ label }, index) => index >= from && label === run.call);

/** As `behaviour` in practice/marking.py names what a learner's answer did. @param {Run} run */
const behaviour = ({ outcome, error = "", actual = "" }) =>
  outcome === "slow" ? "endless" : error.split(":")[0] || (actual === "(nothing)" ? "" : actual);

/** @param {Run} run */
const whatItDid = ({ outcome, error, actual }) => (outcome === "slow" ? "does not finish" : error ? `stops with ${error}` : `gives ${actual}`);

/** @param {Case} test @param {Run} run @returns {Finding} */
function failureAt({ expected, gives }, run) {
  const isUnquoted = gives !== null && /^(Name|Syntax|Reference)Error/.test(run.error ?? "") && !run.line && /^\p{L}/u.test(gives);
  const advice = isUnquoted ? " If you expect text, put it in quotation marks." : "";
  return { tone: "bad", text: `The reference fails this test. You expect ${expected}, and it ${whatItDid(run)}.${advice}` };
}

/** A run names only its first failure, so the tests after that one are run again. @param {Program} program @param {string} reference @param {Report} report @returns {Promise<Finding>} */
async function checkReference(program, reference, report) {
  const total = program.tests.length;
  if (!reference.trim()) return { tone: "doubt", text: "There is no reference, so nothing shows that the tests can be passed." };
  for (let from = 0; from < total; ) {
    const run = await judge(program, reference, from);
    const failed = isFailure(run) ? failedTest(program, run, from) : total;
    if (run.outcome === "skipped") return { tone: "doubt", text: `The reference could not be checked. ${headline(run)}.` };
    if (failed < 0) return { tone: "bad", text: `The reference cannot be run. ${headline(run)}` };
    for (; from < failed; from++) report.tests.set(from, { tone: "good", text: "The reference passes." });
    if (failed < total) report.tests.set(from++, failureAt(program.tests[failed], run));
    if (run.outcome === "slow") break;
  }
  const failures = [...report.tests].filter(([, { tone }]) => tone === "bad").map(([index]) => String(index + 1));
  if (!failures.length) return { tone: "good", text: `The reference passes ${total === 1 ? "the test" : `all ${counted(total, "test")}`}.` };
  const which = `${failures.length === 1 ? "test" : "tests"} ${new Intl.ListFormat("en-GB").format(failures)}`;
  return { tone: "bad", text: `The reference fails ${which}. Correct the one or the other before publishing.` };
}

/** @param {Program} program @param {string} code @returns {Promise<Finding & {test?: number, got?: string}>} */
async function checkMistake(program, code) {
  const run = await judge(program, code);
  if (run.outcome === "skipped") return { tone: "doubt", text: `${headline(run)}.` };
  if (!isFailure(run)) return { tone: "doubt", text: "This code passes every test. Add a test that catches the mistake." };
  const test = failedTest(program, run);
  const sign = { test: Math.max(0, test), got: behaviour(run) };
  if (test < 0) return { ...sign, tone: "doubt", text: `It ${whatItDid(run)}, before any test. Every answer with that kind of error gets this hint.` };
  return { ...sign, tone: "good", text: `It first fails test ${test + 1}, where it ${whatItDid(run)}. An answer that does the same gets this hint.` };
}

/** @param {Program} program @param {import("./types.js").Written} written @returns {Promise<Report>} */
export async function check(program, { reference, starter, wrong }) {
  /** @type {Report} */
  const report = { summary: [], tests: new Map(), mistakes: new Map() };
  report.summary.push(await checkReference(program, reference, report));
  // The fault may be in a test, and then nothing else that fails there means anything.
  if (report.summary[0].tone === "bad") return report;
  if (starter.trim() && (await judge(program, starter)).outcome === "passed") {
    report.summary.push({ tone: "doubt", text: "The starter code already passes every test." });
  }
  for (const [index, { answer }] of wrong.entries()) {
    if (!answer.trim()) continue;
    const found = await checkMistake(program, answer);
    const twin = [...report.mistakes].find(([, { test, got }]) => test !== undefined && test === found.test && got === found.got);
    if (twin) Object.assign(found, { tone: "doubt", text: `It fails just as mistake ${twin[0] + 1} does. Put a test first that tells them apart.` });
    report.mistakes.set(index, found);
    if (found.tone === "doubt") report.summary.push({ tone: "doubt", text: `Mistake ${index + 1}: ${found.text}` });
  }
  return report;
}
