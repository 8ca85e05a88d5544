/**
 * One step of a Python program, as inside/meno_runner/stepping.py records it, and the same in words.
 *
 * @typedef {string | number} Value its text, or the number of an object
 * @typedef {[name: Value, value: Value]} Slot a variable, an item or an attribute
 * @typedef {{name: string, file: string, line: number, slots: Slot[], more: number}} Frame
 * @typedef {{number: number, kind: string, shape: string, text: string, slots: Slot[], more: number}} Thing an object
 * @typedef {object} Step
 * @property {string} event "line", "call", "return", "yield", "exception" or "end"
 * @property {string} detail what an exception says
 * @property {Frame[]} frames the call stack, outermost first
 * @property {number} hidden how many calls are left out after the first
 * @property {Thing[]} things
 * @property {{pieces: number, chars: number}} printed how much output there was by then
 */

// Well above what stepping.py sends. The program itself could send anything.
const MOST_ITEMS = 100;
const MOST_CHARS = 1000;

/** @param {unknown} items @returns {any[]} */
const list = (items) => (Array.isArray(items) ? items.slice(0, MOST_ITEMS) : []);
const text = (/** @type {unknown} */ given) => String(given ?? "").slice(0, MOST_CHARS);
const whole = (/** @type {unknown} */ given) => Math.trunc(Number(given)) || 0;
const value = (/** @type {unknown} */ given) => (typeof given === "number" ? given : text(given));

/** @param {any} owner @returns {{slots: Slot[], more: number}} */
const contents = ({ slots, more }) => ({
  slots: list(slots).map(([name, held]) => [value(name), value(held)]),
  more: whole(more),
});

/**
 * @param {string} json @param {import("./program.js").Program} program @param {Step["printed"]} printed
 * @returns {Step[]} none, if it is not a step of this program
 */
export function readStep(json, program, printed) {
  try {
    const step = JSON.parse(json);
    const frames = list(step.frames).map((one) => ({
      name: text(one.name),
      file: text(one.file),
      line: whole(one.line),
      ...contents(one),
    }));
    const things = list(step.things).map((one) => ({
      number: whole(one.number),
      kind: text(one.kind),
      shape: text(one.shape),
      text: text(one.text),
      ...contents(one),
    }));
    if (!program.files.some(({ name }) => name === frames.at(-1)?.file)) return [];
    return [{ event: text(step.event), detail: text(step.detail), hidden: whole(step.hidden), frames, things, printed }];
  } catch {
    return [];
  }
}

/** The call that is running. @param {Step} step */
export const innermost = ({ frames }) => frames[frames.length - 1];

/** @param {Step} step @param {import("./program.js").Program} program */
export function headline(step, { entry, files }) {
  const { name, file, line } = innermost(step);
  const source = files.find((one) => one.name === file)?.text.split("\n")[line - 1] ?? "";
  const place = `line ${line}${file === entry ? "" : ` of ${file}`}`;
  /** @type {Record<string, string>} */
  const sentences = {
    call: `${name} is called, at ${place}.`,
    return: `${name} returns, at ${place}.`,
    yield: `${name} pauses, at ${place}.`,
    exception: `Raised at ${place}: ${step.detail}`,
    end: "The program has ended.",
  };
  return sentences[step.event] ?? `Next is ${place}: ${source.trim().slice(0, 200)}`;
}

/** The variables and objects that refer to an object. @param {Step} step @param {number} number @returns {string[]} */
export function holdersOf({ frames, things }, number) {
  const holding = (/** @type {Slot[]} */ slots) => slots.filter(([, held]) => held === number).map(([name]) => name);
  const inside = (/** @type {Thing} */ { shape }, /** @type {Value} */ name) =>
    shape === "attributes" ? `.${name}` : `[${written(name)}]`;
  return [
    ...frames.flatMap((frame, depth) => holding(frame.slots).map((name) => `${name}${depth ? ` in ${frame.name}` : ""}`)),
    ...things.flatMap((thing) => holding(thing.slots).map((name) => `#${thing.number}${inside(thing, name)}`)),
  ];
}

/** @param {Value} held */
export const written = (held) => (typeof held === "number" ? `#${held}` : held);

/** @param {Step} step @returns {string[]} its call stack and objects, as lines of text */
export function stateOf(step) {
  const listed = (/** @type {Frame | Thing} */ { slots, more }, /** @type {string | null} */ sign) =>
    [
      ...slots.map(([name, held]) => `${sign ? written(name) + sign : ""}${written(held)}`),
      ...(more ? [`… ${more} more`] : []),
    ].join(", ");
  const frames = step.frames.map((frame) => `${frame.name}, line ${frame.line}: ${listed(frame, " = ") || "no variables"}`);
  if (step.hidden) frames.splice(1, 0, `… ${step.hidden} more calls`);
  const things = step.things.map((thing) => {
    const holders = holdersOf(step, thing.number);
    const items = listed(thing, { mapping: ": ", attributes: " = " }[thing.shape] ?? null);
    const shared = holders.length > 1 ? ` (one object, shared by ${holders.join(", ")})` : "";
    return `#${thing.number} is ${thing.kind} ${thing.text || `[${items}]`}${shared}`;
  });
  return [...frames, ...things];
}
