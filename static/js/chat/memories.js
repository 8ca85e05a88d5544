/** The memories that a reply drew on. They are plain text, and may have come from an import. */
import { showDate } from "../dates.js";
import { fromTemplate } from "../dom.js";

const GIST_CHARS = 160;

/** @param {import("../types.js").Memory[]} memories */
export function countMemories({ length }) {
  return length === 1 ? "1 earlier exchange" : `${length} earlier exchanges`;
}

/** @param {import("../types.js").Memory} memory @returns {HTMLElement} */
export function memoryItem({ question, answer, created_at }) {
  const item = fromTemplate("memory-template");
  item.gist.textContent = question.trim().slice(0, GIST_CHARS);
  item.question.textContent = question;
  item.answer.textContent = answer;
  showDate(item.time, created_at);
  return item.root;
}
