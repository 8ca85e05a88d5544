/**
 * What is run, and what comes of it. docs/checks.md describes the fields.
 *
 * @typedef {{call: string, expected: string, sure: boolean, prints: boolean}} Example
 *
 * @typedef {object} Case one test of an exercise, which expects exactly one of the last three
 * @property {string} label
 * @property {string} expected
 * @property {string} before
 * @property {string[]} input
 * @property {string} call
 * @property {string | null} gives
 * @property {string | null} prints
 * @property {string | null} raises
 *
 * @typedef {object} Program
 * @property {import("../runner/languages.js").Language} language
 * @property {string} code
 * @property {boolean} whole
 * @property {string[]} earlier
 * @property {Record<string, string>} files
 * @property {Example[]} examples
 * @property {Case[]} [tests] an exercise's. If there are any, nothing else counts
 * @property {boolean} [isReply] the code is the tutor's
 * @property {string[]} [above] the blocks before it in the same reply
 *
 * @typedef {"input" | "library" | "file" | "context" | "time" | "interpreter"} Need
 *
 * @typedef {object} Run
 * @property {"passed" | "failed" | "error" | "slow" | "ran" | "skipped"} outcome
 * @property {number} [passed]
 * @property {number} [total]
 * @property {string} [call]
 * @property {string} [expected]
 * @property {string} [actual]
 * @property {string} [error]
 * @property {number} [line]
 * @property {string} [source]
 * @property {string} [output]
 * @property {{line: number, source: string, values: string}[]} [steps]
 * @property {Need | null} [needs]
 *
 * @typedef {Run & {block: number}} Check
 * @typedef {{code: string, run: Run}} FailedFix
 */
export {};
