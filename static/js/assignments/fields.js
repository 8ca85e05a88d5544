/** The fields of the assignment form: filling them from an assignment, and reading one from them. */
import { Editor } from "../runner/editor.js";
import { FormRows } from "./form-rows.js";

/**
 * @typedef {import("./form-rows.js").Row} Row
 * @typedef {import("./types.js").Written} Written
 */

const PLAIN = /** @type {const} */ (["title", "language", "kind", "level", "story", "starter", "reference", "explanation"]);
const EXPECTS = /** @type {const} */ (["gives", "prints", "raises"]);
const END_OF_DAY = "23:59";
/** @type {Record<string, Record<string, string>>} */
const EXAMPLES = {
  python: { starter: "def fare(age):\n    pass", reference: "def fare(age):\n    return 1 if age < 12 else 3", raises: "ValueError" },
  javascript: { starter: "function fare(age) {\n}", reference: "function fare(age) {\n  return age < 12 ? 1 : 3;\n}", raises: "RangeError" },
};

/** @param {HTMLTextAreaElement} box */
const indentAsTyped = (box) => new Editor(box, document.createElement("div"));

/** @param {string} moment ISO 8601 @returns {string[]} its day and time on this browser's clock */
function onTheClock(moment) {
  const date = new Date(moment);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).split("T");
}

export class Fields {
  /** The form has room for the first only. @type {string[]} */
  #concepts = [];
  /** How each mistake shows. It holds the test's row, since numbers change as tests come and go. @type {WeakMap<Row, {test?: Row, got: string | null}>} */
  signs = new WeakMap();
  #parts;

  /** @param {Record<string, any>} parts of the form */
  constructor(parts) {
    this.#parts = parts;
    const prepare = (/** @type {Row} */ row) => {
      indentAsTyped(row.answer);
      row.answer.addEventListener("input", () => this.signs.delete(row));
    };
    this.tests = new FormRows(parts.tests, parts.addTest, { name: "tests", noun: "Test", prepare: (row) => this.#prepareTest(row) });
    this.mistakes = new FormRows(parts.mistakes, parts.addMistake, { name: "wrong", noun: "Mistake", prepare });
    this.files = new FormRows(parts.files, parts.addFile, { name: "files", noun: "File" });
    for (const box of [parts.starter, parts.reference]) indentAsTyped(box);
    parts.language.addEventListener("change", () => this.#showExamples());
    const zone = Intl.DateTimeFormat().resolvedOptions().timeZone.replaceAll("_", " ");
    parts.zone.textContent = `In your time zone, ${zone}. Each learner sees it in their own. With no date, it stays open.`;
  }

  /** @param {Written} written */
  fill(written) {
    const parts = this.#parts;
    for (const name of PLAIN) parts[name].value = written[name];
    [parts.day.value, parts.time.value] = written.due_at ? onTheClock(written.due_at) : ["", END_OF_DAY];
    this.#concepts = written.concepts;
    parts.concept.value = written.concepts[0] ?? "";
    for (const list of [this.tests, this.mistakes, this.files]) list.drop(list.rows);
    for (const test of written.tests) {
      const expects = EXPECTS.find((name) => typeof test[name] === "string") ?? "gives";
      this.tests.add({ call: test.call, before: test.before, input: test.input.join("\n"), expects, expected: test[expects] ?? "" });
    }
    if (!written.tests.length) this.tests.add();
    for (const { test, got, ...texts } of written.wrong) {
      this.signs.set(this.mistakes.add(texts), { test: this.tests.rows[(test ?? 0) - 1], got });
    }
    for (const [name, text] of Object.entries(written.files)) this.files.add({ name, text });
    this.#showExamples();
  }

  /** @returns {Written} */
  read() {
    const { day, time, concept } = this.#parts;
    const due = new Date(`${day.value}T${time.value || END_OF_DAY}`);
    const tests = this.tests.rows.map(({ call, before, input, expects, expected }) => ({
      call: call.value,
      before: before.value,
      input: input.value ? input.value.split("\n") : [],
      [expects.value]: expects.value === "prints" ? expected.value : expected.value.trim(),
    }));
    const wrong = this.mistakes.rows.map((row) => {
      const sign = this.signs.get(row);
      const test = (sign?.test && this.tests.rows.indexOf(sign.test) + 1) || null;
      const got = test && sign ? sign.got : null;
      return { misconception: row.misconception.value.trim(), hint: row.hint.value, answer: row.answer.value, test, got };
    });
    return /** @type {Written} */ ({
      ...Object.fromEntries(PLAIN.map((name) => [name, this.#parts[name].value])),
      concepts: concept.value === this.#concepts[0] ? this.#concepts : [concept.value].filter(Boolean),
      due_at: Number.isNaN(due.getTime()) ? null : due.toISOString(),
      files: Object.fromEntries(this.files.rows.map(({ name, text }) => [name.value, text.value])),
      tests,
      wrong,
    });
  }

  /** A test that expects nothing to be printed is not blank. */
  dropBlankRows() {
    this.tests.drop(this.tests.blank.filter(({ expects }) => expects.value !== "prints"));
    for (const list of [this.mistakes, this.files]) list.drop(list.blank);
  }

  /** @param {Row} row */
  #prepareTest({ more, input, before, expects, expected }) {
    const showExample = () => {
      expected.placeholder = { gives: "1", prints: "Fare: 1" }[/** @type {string} */ (expects.value)] ?? EXAMPLES[this.#parts.language.value].raises;
    };
    more.open = Boolean(input.value || before.value);
    expects.addEventListener("change", showExample);
    showExample();
  }

  #showExamples() {
    for (const name of ["starter", "reference"]) this.#parts[name].placeholder = EXAMPLES[this.#parts.language.value][name];
  }
}
