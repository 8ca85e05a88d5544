/** One problem, opened. */
import { onPress } from "../account/forms.js";
import { announce } from "../announcer.js";
import { getJson, request, send } from "../api.js";
import { attempt, explainMissing } from "../attempt.js";
import { equipCodeBlocks } from "../code-blocks.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { conversationAddress, exchangeAddress } from "../navigation.js";
import { showText } from "../plain-text.js";
import { lineItem, problemPath, toggleLabel, toggleOutcome, withCode } from "../problems.js";
import { signal } from "../signals.js";
import { toast } from "../toast.js";
import { gist, unmarked } from "./card.js";
import { tell } from "./changes.js";
import { showUnopened } from "./failure.js";
import { closeMemory, dropMemory, linkToMemory, openProblemId } from "./place.js";
import { showHeading } from "./problem-card.js";
import { editProblem } from "./problem-editor.js";
import { counted } from "./words.js";

/**
 * @typedef {import("./words.js").Memory} Memory
 * @typedef {import("../problems.js").Problem & Record<"task_html" | "cause_html" | "fix_html", string> & {exchanges: Memory[]}} Detail
 */

const POLL_MS = 2000;
const POLLS = 60;
/** @type {Record<string, string>} */
const FIELDS = { mistake: "kind of mistake", to_do: "list of what is left", remarks: "list of what you mentioned" };

const parts = partsOf(byId("problem"));
/** @type {Detail} */
let shown;

/** @param {string} id */
export async function openProblem(id) {
  parts.body.hidden = parts.actions.hidden = byId("problem-failure").hidden = byId("problem-editor").hidden = true;
  byId("problem-loading").hidden = false;
  parts.back.focus();
  try {
    const [problem, model] = await Promise.all([getJson(problemPath(id)), getJson("model").catch(() => null)]);
    if (id !== openProblemId()) return;
    show(problem);
    parts.reflect.hidden = !model?.reflection;
    parts.progress.textContent = "";
    parts.body.hidden = parts.actions.hidden = false;
    parts.title.focus();
  } catch (error) {
    if (id !== openProblemId()) return;
    showUnopened("problem-failure", error, () => openProblem(id));
  }
  byId("problem-loading").hidden = true;
}

/** @param {Detail} problem */
function show(problem) {
  shown = problem;
  showHeading(parts, problem);
  parts.toggle.textContent = toggleLabel(problem);
  for (const name of /** @type {const} */ (["task", "cause", "fix"])) {
    // The server has escaped their text.
    parts[name].innerHTML = problem[`${name}_html`];
    for (const typed of parts[name].querySelectorAll(".as-typed")) typed.replaceChildren(...withCode(typed.textContent));
    parts[name].parentElement.hidden = !problem[name];
  }
  equipCodeBlocks(parts.body);
  parts.fixTitle.textContent = problem.outcome === "solved" ? "The fix that worked" : "The fix so far";
  parts.steps.replaceChildren(...problem.to_do.map(lineItem));
  parts.steps.parentElement.hidden = !problem.to_do.length;
  parts.remarks.replaceChildren(...problem.remarks.map(lineItem));
  parts.remarks.parentElement.hidden = !problem.remarks.length;
  parts.author.textContent = authorship(problem);
  showLinks(problem);
  parts.exchanges.replaceChildren(...problem.exchanges.map(exchangeRow));
  const unshown = problem.turns - problem.exchanges.length;
  parts.unshown.hidden = unshown <= 0;
  parts.unshown.textContent = `The conversation has ${counted(unshown, "more exchange")} in between.`;
}

/** @param {Detail} problem */
function showLinks({ conversation_id, exchanges, fix_id, outcome }) {
  const [first, last] = [exchanges.find((one) => one.conversation_id === conversation_id), exchanges.at(-1)];
  parts.conversation.hidden = !conversation_id;
  parts.conversation.href = conversationAddress(conversation_id ?? "", (outcome === "open" ? last : first)?.id);
  const fix = outcome === "solved" && exchanges.find(({ id }) => id === fix_id);
  parts.solution.hidden = !fix;
  if (fix) parts.solution.href = exchangeAddress(fix.id, fix.conversation_id);
}

/** @param {Detail} problem */
function authorship({ by_model, corrected }) {
  const source = by_model
    ? "A language model wrote this summary, and it may be wrong."
    : "This summary is taken from the exchanges below.";
  const own = corrected.filter((name) => name !== "outcome").map((name) => FIELDS[name] ?? name);
  return own.length ? `${source} You corrected the ${new Intl.ListFormat("en-GB").format(own)}.` : source;
}

/** @param {Memory} memory */
function exchangeRow({ id, question, answer, created_at }) {
  const row = fromTemplate("problem-exchange-template");
  showText(row.question, gist(question));
  showText(row.answer, unmarked(answer));
  row.holdsFix.hidden = shown.outcome !== "solved" || id !== shown.fix_id;
  showDate(row.time, created_at);
  linkToMemory(row.link, id);
  return row.root;
}

/** Show it as the server now has it, here and in the list. @param {string} id @returns {Promise<Detail>} */
async function refresh(id) {
  const problem = await getJson(problemPath(id)).catch(explainMissing);
  if (id === openProblemId() && JSON.stringify(problem) !== JSON.stringify(shown)) show(problem);
  tell({ problem });
  return problem;
}

/** @param {Detail} problem */
const wording = ({ title, task, cause, fix, to_do, by_model }) => JSON.stringify([title, task, cause, fix, to_do, by_model]);

/** The server only says that it has taken the job, so its result is looked for. */
async function reflect() {
  const { id } = shown;
  const before = wording(shown);
  await request(`${problemPath(id)}/reflect`, { method: "POST" });
  parts.progress.textContent = "The model has been asked. You need not wait here.";
  for (let poll = 0; poll < POLLS; poll++) {
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
    if (id !== openProblemId()) return;
    if (wording(await refresh(id)) === before) continue;
    parts.progress.textContent = "The summary is updated.";
    return signal("wrote", problemPath(id));
  }
  parts.progress.textContent = "No new summary has come yet. The model may be busy, or have had nothing to add.";
}

parts.back.addEventListener("click", closeMemory);
onPress(parts.reflect, reflect);
onPress(parts.toggle, async () => {
  const { id, outcome } = await toggleOutcome(shown);
  await refresh(id);
  announce(`Marked as ${outcome}.`);
});
parts.correct.addEventListener("click", () => {
  const { id } = shown;
  parts.body.hidden = parts.actions.hidden = true;
  editProblem(shown, async (changed) => {
    if (changed) await refresh(id);
    if (id !== openProblemId()) return;
    byId("problem-editor").hidden = true;
    parts.body.hidden = parts.actions.hidden = false;
    parts.correct.focus();
    if (changed) toast("Problem corrected.");
  });
});
onPress(parts.remove, async () => {
  const text = `“${shown.title}” will be deleted with its ${counted(shown.turns, "exchange")}, pinned or not, and their review cards and notes. This cannot be undone.`;
  if (!(await confirmAction({ title: "Delete this problem?", text, action: "Delete", danger: true }))) return;
  if (!(await attempt("Not deleted", send("DELETE", problemPath(shown.id)).catch(explainMissing)))) return;
  tell({ many: true });
  dropMemory();
  byId("overview-title").focus();
  toast("Problem deleted.");
});
