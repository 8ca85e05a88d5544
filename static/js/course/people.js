/** The roster: who teaches, who learns and who was removed, and replacing the join link. */
import { onPress } from "../account/forms.js";
import { getJson, send } from "../api.js";
import { counted } from "../counted.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { toast } from "../toast.js";
import { coursePath, openTab } from "./frame.js";
import { showJoinLink } from "./share.js";

/**
 * @typedef {import("./types.js").Member} Member
 * @typedef {object} Action
 * @property {string} label
 * @property {(name: string) => {title: string, text: string, danger?: boolean}} [question] asked first
 * @property {(id: string) => Promise<unknown>} act
 * @property {string} outcome follows the person's name
 */

// A shorter roster fits on a screen.
const SEARCH_FROM = 10;

/** @type {Action} */
const PROMOTE = {
  label: "Make instructor",
  question: (name) => ({
    title: `Make ${name} an instructor?`,
    text: "They can then do all that you can: read reference solutions and learners’ questions, remove people, and change or delete the course.",
  }),
  act: (id) => send("PATCH", `${coursePath}/members/${id}`, { role: "instructor" }),
  outcome: "is now an instructor.",
};
/** @type {Action} */
const DEMOTE = {
  label: "Make learner",
  question: (name) => ({ title: `Make ${name} a learner?`, text: "They stay in the course, and can no longer see the class or change anything." }),
  act: (id) => send("PATCH", `${coursePath}/members/${id}`, { role: "learner" }),
  outcome: "is now a learner.",
};
/** @type {Action} */
const REMOVE = {
  label: "Remove",
  question: (name) => ({
    title: `Remove ${name}?`,
    text: "They lose the course and are taken out of its figures, but keep their own conversations, without your answers in them. They cannot join again unless you let them back in, or they come under a new account or as a new guest. To stop that too, replace the link.",
    danger: true,
  }),
  act: (id) => send("DELETE", `${coursePath}/members/${id}`),
  outcome: "was removed.",
};
/** @type {Action} */
const READMIT = { label: "Let back in", act: (id) => send("POST", `${coursePath}/removed/${id}/readmit`), outcome: "is back on the roster." };

const parts = partsOf(byId("people"));
/** @type {Member[]} */
let learners = [];

/** @param {Action} action @param {{id: string, name: string}} person */
function actionButton({ label, question, act, outcome }, { id, name }) {
  const button = textElement("button", label, "button button-quiet button-small");
  button.ariaLabel = `${label}: ${name}`;
  onPress(button, async () => {
    if (question && !(await confirmAction({ ...question(name), action: label }))) return;
    // After a refusal too: another instructor may have changed the roster.
    await act(id).finally(reload);
    toast(`${name} ${outcome}`);
    byId("learners-title").focus({ preventScroll: true });
  });
  return button;
}

/** @param {Pick<Member, "id" | "name"> & Partial<Member>} person @param {Action[]} actions @returns {HTMLElement} */
function personRow(person, actions) {
  const row = fromTemplate("person-template");
  row.name.textContent = person.you ? `${person.name} (you)` : person.name;
  row.guest.hidden = !person.guest;
  if (person.joined_at) showDate(row.joined, person.joined_at);
  else row.facts.remove();
  if (!person.you) row.actions.append(...actions.map((action) => actionButton(action, person)));
  return row.root;
}

/** So that "jose" finds "José". @param {string} text */
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().trim();

function showLearners() {
  const wanted = parts.search.hidden ? "" : folded(byId("people-search").value);
  const found = learners.filter(({ name }) => folded(name).includes(wanted));
  parts.learners.replaceChildren(...found.map((learner) => personRow(learner, learner.guest ? [REMOVE] : [PROMOTE, REMOVE])));
  parts.nobody.textContent = learners.length ? "No learner has that name." : "Nobody has joined yet.";
}

byId("people-search").addEventListener("input", showLearners);
onPress(byId("renew-code"), async () => {
  const text = "The old link and code stop working. Everyone who has joined stays.";
  if (!(await confirmAction({ title: "Replace the join link?", text, action: "Replace" }))) return;
  await showJoinLink(await send("POST", `${coursePath}/code`));
  toast("The link is replaced.");
});

const reload = openTab(async (course) => {
  /** @type {[{members: Member[], removed: {id: string, name: string}[]}, void]} */
  const [{ members, removed }] = await Promise.all([getJson(`${coursePath}/members`), showJoinLink(course)]);
  members.sort((one, other) => one.name.localeCompare(other.name, undefined, { numeric: true }));
  learners = members.filter(({ role }) => role === "learner");
  parts.instructors.replaceChildren(...members.filter(({ role }) => role === "instructor").map((each) => personRow(each, [DEMOTE, REMOVE])));
  parts.removed.replaceChildren(...removed.map((each) => personRow(each, [READMIT])));
  parts.removed.parentElement.hidden = !removed.length;
  parts.search.hidden = learners.length < SEARCH_FROM;
  byId("learners-title").textContent = learners.length ? counted(learners.length, "learner") : "Learners";
  showLearners();
});
