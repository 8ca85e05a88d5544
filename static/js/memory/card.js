/** One memory in a list. All of it is plain text, and may have come from an import. */
import { unfenced } from "../chat/fences.js";
import { onPress } from "../account/forms.js";
import { showDate } from "../dates.js";
import { fromTemplate, partsOf, textElement } from "../dom.js";
import { showText } from "../plain-text.js";
import { edit, onChange } from "./changes.js";
import { linkToMemory } from "./place.js";
import { conceptName, counted, languageName, plain, rounded, TIERS, whyItMatched } from "./words.js";

const GIST_CHARS = 280;

/** @param {string} text */
export const gist = (text) => unfenced(text).slice(0, GIST_CHARS);

/** Markdown's marks are noise in two lines of preview. @param {string} answer */
export const unmarked = (answer) => gist(answer.replace(/^#+ |(?<![a-z\d)\]*])\*\*(?!kwargs)([^\s*](?:[^*\n]{0,200}[^\s*])?)\*\*(?![\d*])/gim, "$1"));

/** @param {import("./words.js").Memory} memory @returns {HTMLElement} */
export function memoryCard(memory) {
  const card = fromTemplate("card-template");
  card.root.dataset.id = memory.id;
  linkToMemory(card.link, memory.id);
  showDate(card.time, memory.created_at);
  if (memory.reasons) {
    card.match.textContent = whyItMatched(memory);
    card.match.hidden = false;
  }
  onPress(card.pin, () => edit(memory.id, { pinned: card.pin.ariaPressed !== "true" }));
  showTraits(card, memory);
  return card.root;
}

/** @param {Record<string, any>} card @param {import("./words.js").Memory} memory */
function showTraits(card, memory) {
  const [question, title] = [gist(memory.question), memory.problem_title ?? ""];
  showText(card.about, question.startsWith(title.replace(/…$/, "")) ? "" : title);
  showText(card.question, question);
  showText(card.answer, unmarked(memory.answer));
  card.pin.ariaPressed = String(memory.pinned);
  const troubled = ["frustrated", "confused"].includes(memory.mood);
  card.traits.replaceChildren(
    textElement("li", TIERS[memory.tier].name, "trait trait-tier"),
    textElement("li", plain(memory.kind), "trait"),
    textElement("li", plain(memory.mood), troubled ? "trait trait-mood" : "trait"),
    ...memory.topics.map((topic) => textElement("li", conceptName(topic), "trait trait-label")),
    ...memory.tags.map((tag) => textElement("li", `#${tag}`, "trait trait-label")),
  );
  const facts = [
    languageName(memory.language),
    `${plain(memory.agent_type)} tutor`,
    `Importance ${rounded(memory.importance)}`,
    memory.recall_count ? `Recalled ${counted(memory.recall_count, "time")}` : "Not recalled yet",
  ];
  card.facts.replaceChildren(card.time, ...facts.map((fact) => textElement("span", fact)));
}

/** @param {string} id @returns {Element[]} */
export const cardsOf = (id) => [...document.querySelectorAll(`.memory-card[data-id="${CSS.escape(id)}"]`)];

onChange(({ edited, deleted }) => {
  if (edited) for (const card of cardsOf(edited.id)) showTraits(partsOf(card), edited);
  if (deleted) for (const card of cardsOf(deleted)) card.remove();
});
