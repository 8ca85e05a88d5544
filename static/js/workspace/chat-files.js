/** The files that the conversation holds: blocks of code under a file's name, as attachments are. */
import { splitFences } from "../chat/fences.js";
import { byId } from "../dom.js";
import { filesUsedBy } from "../runner/program.js";

/** @typedef {import("./project.js").File} File */

const NAME = String.raw`[\p{L}\p{N}_][\p{L}\p{N}_./-]*\.[A-Za-z]\w{0,7}`;
const LABEL = new RegExp(`(?:^|\\n)(${NAME}):?\\s*$`, "u");
const COMMENT = new RegExp(`^(?:#|//) *(${NAME}) *\\n`, "u");

/** @param {string} above @param {string} code @returns {File} with no name, if it is given none */
function named(above, code) {
  const name = LABEL.exec(above.slice(-200))?.[1] ?? COMMENT.exec(code)?.[1] ?? "";
  return { name, text: `${code.trimEnd()}\n`, isBorrowed: true };
}

/** @param {Element} block a `.code-block` */
export function fileOf(block) {
  const name = block.closest(".attachment")?.getAttribute("data-name");
  if (name) return { ...named("", block.querySelector("pre")?.textContent ?? ""), name };
  const above = block.previousElementSibling;
  return named(above?.matches(".code-block") ? "" : (above?.textContent ?? ""), block.querySelector("pre")?.textContent ?? "");
}

/** @returns {File[]} */
function attachedInComposer() {
  /** @type {Element[]} */
  const chips = [...byId("attachments").querySelectorAll("[data-source]")];
  return chips.map((chip) => ({ ...named("", chip.querySelector("pre")?.textContent ?? ""), name: chip.getAttribute("data-source") ?? "" }));
}

/** @param {Element} [block] its message is the last that counts @returns {Map<string, File>} the latest of each name */
function filesInChat(block) {
  /** @type {Element[]} */
  const blocks = [...byId("exchanges").querySelectorAll(".code-block")];
  const message = block?.closest(".question") ?? block?.parentElement;
  const end = block ? blocks.findLastIndex((other) => message?.contains(other)) + 1 : blocks.length;
  const unsent = splitFences(byId("message").value).flatMap(({ text, isCode }, index, parts) =>
    isCode && !parts[index - 1]?.isCode ? [named(parts[index - 1]?.text ?? "", text)] : [],
  );
  // Under a file's name, a tutor often shows only the part that changes.
  const whole = blocks.slice(0, end).filter((one) => !one.closest(".answer") || one.closest(".answer")?.contains(block ?? null));
  const files = [...whole.map(fileOf), ...unsent, ...attachedInComposer()].filter(({ name }) => name);
  return new Map(files.map((file) => [file.name, file]));
}

/**
 * The conversation's files that a program uses. They never take the place of the learner's own.
 * @param {import("./project.js").Project} project @param {string} entry @param {Element} [block] where the entry is from
 * @returns {{wanted: File[], overruled: string[]}} those to add, and those that differ from a file of the learner's
 */
export function filesToBorrow(project, entry, block) {
  const offered = filesInChat(block);
  const own = project.files.filter(({ name, isBorrowed }) => name === entry || !(isBorrowed && offered.has(name)));
  const lent = [...offered.values()].filter(({ name }) => !own.some((file) => file.name === name));
  const [, ...used] = filesUsedBy({ entry, files: [...own, ...lent] });
  const differing = used.filter(({ name }) => offered.has(name) && offered.get(name)?.text.trim() !== project.find(name)?.text.trim());
  return {
    wanted: differing.filter((file) => lent.includes(file)),
    overruled: differing.filter((file) => !lent.includes(file)).map(({ name }) => name),
  };
}
