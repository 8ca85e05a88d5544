/** One problem in the list. All of it is plain text. */
import { showDate } from "../dates.js";
import { fromTemplate, textElement } from "../dom.js";
import { showText } from "../plain-text.js";
import { showOutcome, withCode } from "../problems.js";
import { onChange } from "./changes.js";
import { linkToProblem } from "./place.js";
import { conceptName, counted, languageName, plain } from "./words.js";

/** @typedef {import("../problems.js").Problem} Problem */

/** @param {Record<string, any>} parts of a card, or of the opened problem @param {Problem} problem */
export function showHeading({ title, outcome, traits, facts }, problem) {
  showText(title, problem.title);
  showOutcome(outcome, problem);
  traits.replaceChildren(
    ...(problem.mistake ? [textElement("li", problem.mistake, "trait trait-mood")] : []),
    ...problem.concepts.map((concept) => textElement("li", conceptName(concept), "trait trait-label")),
  );
  const time = document.createElement("time");
  showDate(time, problem.updated_at);
  const about = [
    languageName(problem.language),
    `${plain(problem.agent_type)} tutor`,
    counted(problem.turns, "exchange"),
    ...(problem.by_model ? ["Summary by a model"] : []),
  ];
  facts.replaceChildren(time, ...about.map((fact) => textElement("span", fact)));
}

/** @param {Record<string, any>} card @param {Problem} problem */
function fill(card, problem) {
  showHeading(card, problem);
  const gist = problem.to_do.length ? `Left to do: ${problem.to_do.join("; ")}` : problem.cause;
  card.gist.replaceChildren(...withCode(gist));
  card.gist.hidden = !gist;
}

/** The parts of each card, so that a change keeps its link, and with it the focus. @type {WeakMap<Element, Record<string, any>>} */
const cards = new WeakMap();

/** @param {Problem} problem @returns {HTMLElement} */
export function problemCard(problem) {
  const card = fromTemplate("problem-card-template");
  card.root.dataset.problem = problem.id;
  cards.set(card.root, card);
  linkToProblem(card.link, problem.id);
  fill(card, problem);
  return card.root;
}

onChange(({ problem }) => {
  const root = problem && document.querySelector(`.problem-card[data-problem="${CSS.escape(problem.id)}"]`);
  const card = root && cards.get(root);
  if (card) fill(card, problem);
});
