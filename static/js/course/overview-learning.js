/** A learner's overview: the way to the tutor, their instructors' answers, what is due, and what there is to read. */
import { getJson } from "../api.js";
import { assignmentRow } from "../assignments/rows.js";
import { showDate } from "../dates.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { conversationAddress } from "../navigation.js";
import { coursePath } from "./frame.js";
import { budgetLeft, budgetRenewal, taughtBy } from "./words.js";

/**
 * @typedef {{conversation_id: string, title: string, sent_at: string, answered_at: string | null, unread: boolean}} Sent
 * @typedef {{name: string, link: string, updated_at: string, release_at: string | null}} Material
 */

const MATERIALS_SHOWN = 5;

const parts = partsOf(byId("learning"));

/** @param {string} address @param {string} title @param {string} event such as "Sent" @param {string} when */
function linkRow(address, title, event, when) {
  const row = fromTemplate("link-row-template");
  const time = document.createElement("time");
  showDate(time, when);
  row.link.href = address;
  row.title.textContent = title || "Untitled";
  row.facts.append(`${event} `, time);
  return row;
}

/** @param {Sent} sent @returns {HTMLElement} */
function sentRow({ conversation_id, title, sent_at, answered_at, unread }) {
  const row = linkRow(conversationAddress(conversation_id), title, answered_at ? "Answered" : "No answer yet. Sent", answered_at ?? sent_at);
  row.fresh.hidden = !unread;
  return row.root;
}

/** @param {Material[]} materials @returns {HTMLElement[]} those that came last */
function materialRows(materials) {
  const dated = materials.map((material) => {
    const { release_at, updated_at } = material;
    return { ...material, since: release_at && Date.parse(release_at) > Date.parse(updated_at) ? release_at : updated_at };
  });
  dated.sort((one, other) => Date.parse(other.since) - Date.parse(one.since));
  return dated.slice(0, MATERIALS_SHOWN).map(({ link, name, since }) => linkRow(link, name, "Added", since).root);
}

/** @param {import("./types.js").Course} course */
export async function showLearning(course) {
  const [{ materials }, { assignments }, { answers }] = await Promise.all(
    ["materials", "assignments", "answers"].map((name) => getJson(`${coursePath}/${name}`)),
  );
  const open = assignments.filter((/** @type {{open: boolean}} */ assignment) => assignment.open);
  parts.ask.hidden = Boolean(course.archived_at);
  parts.facts.textContent = [taughtBy(course), course.strict_only && "The tutor gives hints only"].filter(Boolean).join(" · ");
  parts.budget.hidden = !budgetLeft(course);
  parts.budget.textContent = `${budgetLeft(course)}. ${budgetRenewal(course)}`;
  parts.sent.hidden = !answers.length;
  parts.answers.replaceChildren(...answers.map(sentRow));
  parts.assignments.replaceChildren(...open.map((/** @type {any} */ assignment) => assignmentRow(assignment)));
  parts.materials.replaceChildren(...materialRows(materials));
}
