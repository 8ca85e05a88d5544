/** Mastery of each concept, with its evidence and the learner's right of reply. */
import { onPress } from "../account/forms.js";
import { send } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { evidenceItem } from "./evidence.js";
import { counted, measureRow } from "./rows.js";

/**
 * @typedef {object} Mastery
 * @property {string} concept
 * @property {string} title
 * @property {number} score
 * @property {"solid" | "learning" | "struggling" | "met"} level
 * @property {number} exchanges
 * @property {import("./evidence.js").Evidence[]} evidence
 * @property {"known" | "shaky" | null} dispute
 * @property {boolean} faded
 * @property {string | null} implied_by
 * @typedef {import("./library.js").Library} Library
 */

/** The score of a concept that was only met, claimed or implied is no measurement. @param {Mastery} own */
function standing({ score, level, dispute, implied_by }) {
  if (dispute) return "Your word";
  if (implied_by) return "Implied";
  return level === "met" ? "" : `${Math.round(score * 100)}%`;
}

/** @param {Mastery} own @param {Mastery[]} all @param {Library} library */
function noteOn({ concept, level, exchanges, dispute, faded, implied_by }, all, library) {
  const [proof, canCheck] = [all.find((other) => other.concept === implied_by), library.concepts.has(concept)];
  return [
    proof && `You are solid on “${proof.title}”, which builds on this.`,
    faded && "This was solid, and has faded with time.",
    dispute && canCheck && "Your word stands until an exercise checks it.",
    level === "met" && canCheck && "An exercise or two will tell.",
    exchanges && `Came up in ${counted(exchanges, "question")}.`,
    !canCheck && level !== "solid" && "No exercise tests it in this language.",
  ]
    .filter(Boolean)
    .join(" ");
}

/** A dispute moves the row, so it is opened again where it now is. @param {string} concept */
function returnTo(concept) {
  const details = byId("mastery").querySelector(`[data-concept="${CSS.escape(concept)}"] details`);
  details?.setAttribute("open", "");
  (details?.querySelector("summary") ?? byId("language")).focus();
}

/** @param {Mastery} own @param {Mastery[]} all @param {Library} library @param {() => Promise<void>} reload */
function conceptRow(own, all, library, reload) {
  const { concept, title, score, level, dispute } = own;
  const row = measureRow("concept-template", { label: title, value: standing(own), share: score });
  Object.assign(row.root.dataset, { level, concept });
  row.note.textContent = noteOn(own, all, library);
  row.links.append(...own.evidence.map((evidence) => evidenceItem(evidence, library)));
  library.link(row.practise, concept);
  row.known.hidden = Boolean(dispute) || level === "solid";
  row.shaky.hidden = Boolean(dispute) || level === "struggling";
  row.withdraw.hidden = !own.evidence.some(({ what }) => what === "known" || what === "shaky");
  for (const [name, stance] of Object.entries({ known: "known", shaky: "shaky", withdraw: null })) {
    onPress(row[name], async () => {
      await send("PUT", "progress/dispute", { language: library.language, concept, stance });
      await reload();
      returnTo(concept);
      const check = library.concepts.has(concept) ? " Practice will offer an exercise on it." : "";
      toast(stance ? `Noted.${check}` : "Withdrawn.");
    });
  }
  return row.root;
}

/** @param {Mastery[]} all @param {Library} library @param {() => Promise<void>} reload */
export function showConcepts(all, library, reload) {
  const { empty, ...groups } = partsOf(byId("mastery"));
  empty.hidden = all.length > 0;
  for (const level of ["solid", "learning", "struggling", "met"]) {
    const members = all.filter((own) => own.level === level);
    if (level !== "met") members.sort((one, other) => other.score - one.score);
    groups[level].hidden = !members.length;
    groups[level].querySelector("ul").replaceChildren(...members.map((own) => conceptRow(own, all, library, reload)));
  }
}
