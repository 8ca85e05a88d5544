/** Mastery of each concept, with its evidence. */
import { showDate } from "../dates.js";
import { counted, fillPanel, linkItem, measureRow } from "./rows.js";

/**
 * @typedef {{what: string, at: string, exchange_id: string}} Evidence
 * @typedef {{title: string, score: number, level: keyof LEVELS, exchanges: number, evidence: Evidence[]}} Mastery
 */

// In the order shown: what needs work comes first.
const LEVELS = { struggling: "Struggling", learning: "Learning", solid: "Solid", met: "Met" };

/** @param {Mastery[]} concepts */
export function showMastery(concepts) {
  const ordered = Object.keys(LEVELS).flatMap((level) => concepts.filter((concept) => concept.level === level));
  fillPanel("mastery", ordered.map(conceptRow));
}

/** @param {Mastery} concept */
function conceptRow({ title, score, level, exchanges, evidence }) {
  // The score of a concept that was only met is a starting value, which says nothing of the learner.
  const measured = level !== "met";
  const value = measured ? `${LEVELS[level]} · ${Math.round(score * 100)}%` : LEVELS[level];
  const row = measureRow("folded-measure-template", { label: title, value, share: measured ? score : 0 });
  row.root.dataset.level = level;
  row.note.textContent = `Came up in ${counted(exchanges, "question")}.${measured ? "" : " Not reviewed yet."}`;
  row.links.append(...evidence.map(evidenceItem));
  return row.root;
}

/** @param {Evidence} evidence */
function evidenceItem({ what, at, exchange_id }) {
  const item = linkItem(what === "struggle" ? "Struggled with a problem" : `Rated a card “${what}”`, exchange_id);
  showDate(item.appendChild(document.createElement("time")), at);
  return item;
}
