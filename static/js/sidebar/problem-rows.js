/** A conversation's problems in the sidebar, each with a mark that says whether it is solved. */
import { fromTemplate } from "../dom.js";
import { conversationAddress, linkToChat } from "../navigation.js";
import { showText } from "../plain-text.js";
import { OUTCOMES } from "../problems.js";

/** @typedef {import("../problems.js").Heading & {exchange_id: string}} Listed */

/** @param {HTMLElement} mark @param {Listed} problem */
function showMark(mark, { outcome }) {
  mark.dataset.outcome = outcome;
  mark.role = "img";
  mark.ariaLabel = mark.title = OUTCOMES[outcome];
}

/**
 * The conversation's own row stands for the problem that it is named after, and the others go below it.
 * @param {Record<string, HTMLElement>} row @param {{id: string, title: string, problems: Listed[]}} conversation
 */
export function showProblems({ mark, others }, { id, title, problems }) {
  const standsForFirst = problems.length === 1 || problems[0]?.title === title;
  if (standsForFirst) showMark(mark, problems[0]);
  for (const problem of problems.slice(standsForFirst ? 1 : 0)) {
    const row = fromTemplate("problem-row-template");
    showMark(row.mark, problem);
    row.link.title = problem.title;
    showText(row.link, row.link.title);
    linkToChat(row.link, conversationAddress(id, problem.exchange_id));
    others.append(row.root);
  }
}
