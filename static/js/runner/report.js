/** A run, put into words for the learner and for the tutor. */
import { fenced } from "../chat/fences.js";
import { LABELS, languageOf, MAIN_FILES } from "./languages.js";
import { filesUsedBy } from "./program.js";
import { MOST_STEPS, OUTPUT_LIMIT_CHARS, TIME_LIMIT_SECONDS, TOTAL_LIMIT_MINUTES } from "./run.js";
import { headline, stateOf } from "./steps.js";

/** @typedef {Pick<import("./run.js").Run, "language" | "program" | "output" | "state" | "steps">} Result */

const TOO_SLOW = `after running for ${TIME_LIMIT_SECONDS} seconds`;
const TOO_LONG = `after ${TOTAL_LIMIT_MINUTES} minutes`;
const TOO_LOUD = `after printing ${OUTPUT_LIMIT_CHARS.toLocaleString("en")} characters`;
// The ends of a long output say all that it has to say, and the smallest model has room for them.
const SENT_OUTPUT_CHARS = 2000;
const SENT_DATA_CHARS = 2000;
const DATA_SAMPLE_CHARS = 400;

/** @param {Result} result */
export function statusOf({ language, output, state }) {
  return {
    loading: `Starting ${LABELS[language]}…`,
    fetching: "Downloading the packages that it imports…",
    running: "Running…",
    asking: "Waiting for your input.",
    finished: output ? "Finished." : "Finished, and printed nothing.",
    failed: "Ended with an error.",
    stopped: "Stopped.",
    slow: `Stopped ${TOO_SLOW} without a pause. Is there a loop that never ends?`,
    long: `Stopped ${TOO_LONG}, the longest that a program may take here.`,
    traced: `Stopped after ${MOST_STEPS.toLocaleString("en")} steps, the most that are recorded.`,
    loud: `Stopped ${TOO_LOUD}.`,
    diverged: "The program took another path when it was replayed with your input. Run it again.",
    crashed: `${LABELS[language]} itself gave up, perhaps for lack of memory.`,
    unavailable: `${LABELS[language]} could not be loaded. Check your connection, then run it again.`,
  }[state];
}

/** The outcomes that say something about the program. @type {Record<string, string>} */
export const ENDINGS = {
  finished: "It ran to the end. Help me understand the result.",
  failed: "It ended with that error. Help me understand why.",
  stopped: "I stopped it before it had finished. Help me understand what it was doing.",
  slow: `It was stopped ${TOO_SLOW}. Help me understand why it had not finished.`,
  long: `It was stopped ${TOO_LONG}. Help me understand why it had not finished.`,
  traced: `It was stopped after ${MOST_STEPS} steps. Help me understand what it was doing.`,
  loud: `It was stopped ${TOO_LOUD}. Help me understand why it printed so much.`,
  crashed: "The interpreter itself crashed. Help me understand why.",
};

/** @param {Result} result @param {number} maxChars */
export function messageFor(result, maxChars) {
  const printed = sentOutput(result.output);
  const happened = printed
    ? ["This is what really happened (its actual output):", fenced(printed, "text")]
    : ["This is what really happened: it printed nothing."];
  return withProgram(result, [...happened, ENDINGS[result.state]], maxChars);
}

/** @param {Result} result @param {number} index of the step @param {number} maxChars */
export function messageForStep(result, index, maxChars) {
  const step = result.steps[index];
  const printed = sentOutput(result.output.slice(0, step.printed.chars));
  const state = shortened(charactersOf(stateOf(step).join("\n")), SENT_OUTPUT_CHARS);
  const facts = [headline(step, result.program), state, ...(printed ? [`Printed so far:\n${printed}`] : [])];
  const happened = [`This is what really happened (at step ${index + 1}):`, fenced(facts.join("\n"), "text")];
  return withProgram(result, [...happened, "I am stepping through it. Help me understand this step."], maxChars);
}

/** A line that is printed over and over is sent once. @param {string} output */
function sentOutput(output) {
  const counted = output.replace(/^(.+\n)\1{5,}/gm, (all, line) => `${line}[… ${all.length / line.length - 1} more such lines …]\n`);
  return shortened(charactersOf(counted), SENT_OUTPUT_CHARS);
}

/** A lone carriage return ends a line for Markdown. @param {string} text */
const charactersOf = (text) => [...text.replace(/\r\n?/g, "\n").trimEnd()];

/** @param {Result} result @param {string[]} paragraphs what follows the files @param {number} maxChars */
function withProgram({ language, program }, paragraphs, maxChars) {
  const files = filesUsedBy(program).filter((file) => !file.isBinary).reverse();
  const isNamed = files.length > 1 || program.entry !== MAIN_FILES[language];
  // Fences grow with the backticks inside them, so what fits is found by trying.
  for (let room = maxChars; ; room = Math.floor(room * 0.9)) {
    const blocks = files.map((file) => blockFor(file, isNamed, room));
    const whole = [`I ran this ${LABELS[language]} code in the scratchpad:`, ...blocks, ...paragraphs].join("\n\n");
    // The server takes neither NUL nor half a surrogate pair.
    const message = whole.replace(/[\0\p{Surrogate}]/gu, "\ufffd");
    if ([...message].length <= maxChars || !room) return message;
  }
}

/** @param {import("./program.js").File} file @param {boolean} isNamed @param {number} room */
function blockFor({ name, text }, isNamed, room) {
  const language = languageOf(name);
  // Under its name alone, a part would be taken for the whole file.
  if (!language && text.length > SENT_DATA_CHARS) {
    const sample = charactersOf(text.slice(0, DATA_SAMPLE_CHARS)).join("").replace(/\n.*$/, "");
    return `This is how the file ${name} begins:\n${fenced(sample, "text")}`;
  }
  return (isNamed ? `${name}:\n` : "") + fenced(shortened(charactersOf(text), room), language ?? "text");
}

/** Keeps both ends, since an error comes last. @param {string[]} characters @param {number} most */
function shortened(characters, most) {
  if (characters.length <= most) return characters.join("");
  const half = Math.floor(most / 2);
  const gap = `\n[… ${characters.length - 2 * half} characters left out …]\n`;
  return characters.slice(0, half).join("") + gap + characters.slice(characters.length - half).join("");
}
