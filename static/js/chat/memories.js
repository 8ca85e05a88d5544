/** The memories that a reply drew on. They are plain text, and may have come from an import. */
import { showDate } from "../dates.js";
import { fromTemplate, textElement } from "../dom.js";
import { conversationAddress, linkToChat } from "../navigation.js";
import { showText } from "../plain-text.js";
import { splitFences, unfenced } from "./fences.js";

const GIST_CHARS = 160;

/** @type {Record<string, string>} */
const REASONS = {
  meaning: "similar meaning",
  words: "shared words",
  name: "mentions the same name",
  time: "from the time you asked about",
  helpful: "you found it helpful",
};

/** @param {import("../types.js").Memory[]} memories */
export function countMemories({ length }) {
  return length === 1 ? "1 earlier exchange" : `${length} earlier exchanges`;
}

/** @param {import("../types.js").Recalled} memory */
function whyRecalled({ reasons = [], similarity }) {
  const named = reasons.map((reason) => (Object.hasOwn(REASONS, reason) ? REASONS[reason] : reason)).join(", ");
  const closeness = similarity > 0 ? `${Math.round(similarity * 100)}% alike` : "";
  return [named.charAt(0).toUpperCase() + named.slice(1), closeness].filter(Boolean).join(" · ");
}

/** @param {string} text */
function preview(text) {
  return splitFences(text).map((part) => textElement(part.isCode ? "pre" : "p", part.text, "as-typed"));
}

/** @param {import("../types.js").Recalled} memory @param {() => void} onForget @returns {HTMLElement} */
export function memoryItem(memory, onForget) {
  const { id, question, answer, created_at, conversation_id } = memory;
  const item = fromTemplate("memory-template");
  showText(item.gist, memory.problem_title ?? unfenced(question).slice(0, GIST_CHARS));
  item.why.textContent = whyRecalled(memory);
  item.question.replaceChildren(...preview(question));
  item.answer.replaceChildren(...preview(answer));
  showDate(item.time, created_at);
  if (conversation_id) linkToChat(item.open, conversationAddress(conversation_id, id));
  else item.open.href = `/memory?${new URLSearchParams({ open: id })}`;
  item.forget.addEventListener("click", onForget);
  return item.root;
}
