/** A run, put into words for the learner and for the tutor. */
import { fenced } from "../chat/fences.js";
import { LABELS } from "./languages.js";
import { OUTPUT_LIMIT_CHARS, TIME_LIMIT_SECONDS } from "./run.js";

/** @typedef {Pick<import("./run.js").Run, "language" | "code" | "output" | "state">} Result */

const TOO_SLOW = `after running for ${TIME_LIMIT_SECONDS} seconds`;
const TOO_LOUD = `after printing ${OUTPUT_LIMIT_CHARS.toLocaleString("en")} characters`;

/** @param {Result} result */
export function statusOf({ language, output, state }) {
  return {
    loading: `Starting ${LABELS[language]}…`,
    running: "Running…",
    asking: "Waiting for your input.",
    finished: output ? "Finished." : "Finished, and printed nothing.",
    failed: "Ended with an error.",
    stopped: "Stopped.",
    slow: `Stopped ${TOO_SLOW}. Is there a loop that never ends?`,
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
  loud: `It was stopped ${TOO_LOUD}. Help me understand why it printed so much.`,
  crashed: "The interpreter itself crashed. Help me understand why.",
};

/** @param {Result} result @param {number} maxChars */
export function messageFor({ language, code, output, state }, maxChars) {
  // A lone carriage return ends a line for Markdown. The server takes neither NUL nor half a surrogate pair.
  const [program, printed] = [code, output].map((text) => [
    ...text.replace(/\r\n?/g, "\n").replace(/[\0\p{Surrogate}]/gu, "\ufffd").trimEnd(),
  ]);
  // Fences grow with the backticks inside them, so what fits is found by trying.
  for (let room = maxChars; ; room = Math.floor(room * 0.95)) {
    const forOutput = Math.min(printed.length, Math.max(room - program.length, Math.floor(room / 4)));
    const message = [
      `I ran this ${LABELS[language]} code in the scratchpad:`,
      fenced(shortened(program, room - forOutput), language),
      ...(printed.length
        ? ["This is what really happened (its actual output):", fenced(shortened(printed, forOutput), "text")]
        : ["This is what really happened: it printed nothing."]),
      ENDINGS[state],
    ].join("\n\n");
    if ([...message].length <= maxChars || !room) return message;
  }
}

/** Keeps both ends, since an error comes last. @param {string[]} characters @param {number} most */
function shortened(characters, most) {
  if (characters.length <= most) return characters.join("");
  const half = Math.floor(most / 2);
  const gap = `\n[… ${characters.length - 2 * half} characters left out …]\n`;
  return characters.slice(0, half).join("") + gap + characters.slice(characters.length - half).join("");
}
