/** The tab Questions: the conversations that learners sent, and answering one. */
import { onSubmit } from "../account/forms.js";
import { getJson, Problem, send } from "../api.js";
import { counted } from "../counted.js";
import { coursePath, openTab } from "../course/frame.js";
import { showDate } from "../dates.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { carryToast, toast } from "../toast.js";

/** @typedef {{id: string, name: string, note: string, sent_at: string, answered_at: string | null}} Question */
/**
 * @typedef {object} Sent
 * @property {string | null} answer
 * @property {{question_html: string, answer_html: string}[]} turns
 * @property {number} missing
 * @property {{note: string, answer_html: string}[]} earlier
 */

const openId = new URLSearchParams(location.search).get("id");
const openPath = `${coursePath}/questions/${encodeURIComponent(openId ?? "")}`;
const parts = partsOf(byId("question"));

/** @param {Question} question */
function row({ id, name, note, sent_at }) {
  const copy = fromTemplate("inbox-row");
  copy.link.href = `?id=${id}`;
  copy.name.textContent = name;
  copy.note.textContent = note || "Sent a conversation, with no note.";
  showDate(copy.time, sent_at);
  return copy.root;
}

/** @param {{questions: Question[]}} inbox */
function showInbox({ questions }) {
  byId("no-questions").hidden = questions.length > 0;
  for (const state of ["waiting", "answered"]) {
    const listed = questions.filter(({ answered_at }) => (answered_at ? "answered" : "waiting") === state);
    partsOf(byId(state)).list.replaceChildren(...listed.map(row));
    byId(state).hidden = !listed.length;
  }
}

/** The HTML is the server's, which escapes what people wrote. @param {string} asker @param {string} question @param {string} answerer @param {string} answer */
function turn(asker, question, answerer, answer) {
  const copy = fromTemplate("sent-turn");
  copy.asker.textContent = asker;
  copy.question.innerHTML = question;
  copy.answerer.textContent = answerer;
  copy.answer.innerHTML = answer;
  // Long lines scroll sideways, which a keyboard can do only with the focus inside.
  for (const pre of copy.root.querySelectorAll("pre")) pre.tabIndex = 0;
  return copy.root;
}

/** @param {Question & Sent} question @param {boolean} isArchived */
function showQuestion({ name, note, sent_at, answer, turns, missing, earlier }, isArchived) {
  parts.name.textContent = name;
  showDate(parts.time, sent_at);
  parts.turns.replaceChildren(...turns.map((one) => turn("Learner", one.question_html, "Tutor", one.answer_html)));
  parts.turns.hidden = !turns.length;
  parts.missing.textContent = `Not shown: ${counted(missing, "message")} that the learner has since changed or deleted.`;
  parts.missing.hidden = !missing;
  const noteHtml = (/** @type {string} */ text) => textElement("p", text || "No note.", "as-typed").outerHTML;
  parts.earlier.replaceChildren(...earlier.map((one) => turn("Sent before", noteHtml(one.note), "Answered", one.answer_html)));
  parts.earlier.hidden = !earlier.length;
  Object.assign(parts.note, { textContent: `They ask: ${note}`, hidden: !note });
  Object.assign(parts.form.elements.answer, { defaultValue: answer ?? "", readOnly: isArchived });
  Object.assign(parts.send, { textContent: answer ? "Update the answer" : "Send the answer", hidden: isArchived });
  byId("question").hidden = false;
}

openTab(async (course) => {
  try {
    if (openId) return showQuestion(await getJson(openPath), course.archived_at !== null);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    toast(error.message);
  }
  showInbox(await getJson(`${coursePath}/questions`));
});

onSubmit(parts.form, async ({ answer }) => {
  await send("PUT", `${openPath}/answer`, { answer });
  carryToast("Answered. The learner will see it in their conversation.");
  location.assign(location.pathname);
});
