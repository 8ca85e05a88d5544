/** One memory, opened. */
import { clearFaults, onPress, onSubmit } from "../account/forms.js";
import { announce } from "../announcer.js";
import { getJson } from "../api.js";
import { attempt } from "../attempt.js";
import { markAnswer } from "../checks/marks.js";
import { equipCodeBlocks } from "../code-blocks.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { conversationAddress } from "../navigation.js";
import { toast } from "../toast.js";
import { memoryCard } from "./card.js";
import { edit, onChange, pathOf, remove } from "./changes.js";
import { showUnopened } from "./failure.js";
import { closeMemory, dropMemory, linkToProblem, openId } from "./place.js";
import { reword } from "./rewording.js";
import { conceptName, counted, languageName, plain, rounded, TIERS } from "./words.js";

const parts = partsOf(byId("detail"));
/** @type {import("./words.js").Memory} */
let shown;

/** @param {string} id */
export async function openMemory(id) {
  parts.body.hidden = parts.actions.hidden = byId("detail-failure").hidden = byId("rewording").hidden = true;
  byId("detail-loading").hidden = false;
  parts.title.focus();
  try {
    const memory = await getJson(pathOf(id));
    if (id !== openId()) return;
    showExchange(memory);
    markAnswer(parts.answer, memory);
    showTraits(memory);
    parts.body.hidden = parts.actions.hidden = false;
  } catch (error) {
    if (id !== openId()) return;
    showUnopened("detail-failure", error, () => openMemory(id));
  }
  byId("detail-loading").hidden = true;
}

/** @param {import("./words.js").Memory & {question_html: string, answer_html: string, related: import("./words.js").Memory[]}} memory */
function showExchange({ id, conversation_id, created_at, question_html, answer_html, problem_id, problem_title, related }) {
  // The only two fields that are HTML; the server has escaped their text.
  parts.question.innerHTML = question_html;
  parts.answer.innerHTML = answer_html;
  equipCodeBlocks(parts.body);
  showDate(parts.time, created_at);
  parts.conversation.hidden = !conversation_id;
  parts.conversation.href = conversationAddress(conversation_id ?? "", id);
  const owner = textElement("a", "See its problem", "button");
  owner.title = problem_title ?? "";
  owner.hidden = !problem_title;
  linkToProblem(owner, problem_id ?? id);
  parts.owner.replaceChildren(owner);
  parts.related.replaceChildren(...related.map(memoryCard));
  parts.unrelated.hidden = related.length > 0;
  parts.tagForm.reset();
  clearFaults(parts.tagForm);
  clearFaults(parts.importanceForm);
}

/** @param {import("./words.js").Memory} memory */
function showTraits(memory) {
  shown = memory;
  const properties = {
    Tier: TIERS[memory.tier].name,
    Kind: plain(memory.kind),
    Mood: plain(memory.mood),
    Importance: `${rounded(memory.importance)}, now ${rounded(memory.current_importance)}`,
    Recalled: memory.recall_count ? counted(memory.recall_count, "time") : "Not yet",
    Tutor: plain(memory.agent_type),
    Language: languageName(memory.language),
    Difficulty: plain(memory.difficulty),
    Topics: memory.topics.map(conceptName).join(", ") || "None",
  };
  parts.properties.replaceChildren(...Object.entries(properties).map(property));
  byId("set-importance").value = Number(memory.importance.toFixed(1));
  parts.tierMeaning.textContent = TIERS[memory.tier].meaning;
  parts.pin.ariaPressed = String(memory.pinned);
  parts.tags.replaceChildren(...memory.tags.map(tagChip));
}

/** @param {[string, string]} entry */
function property([name, value]) {
  const pair = document.createElement("div");
  pair.append(textElement("dt", name), textElement("dd", value));
  return pair;
}

/** @param {string} tag */
function tagChip(tag) {
  const chip = fromTemplate("tag-template");
  chip.text.textContent = `#${tag}`;
  chip.remove.ariaLabel = `Remove the tag ${tag}`;
  onPress(chip.remove, async () => {
    await edit(shown.id, { tags: shown.tags.filter((other) => other !== tag) });
    byId("new-tags").focus();
    announce("Tag removed.");
  });
  return chip.root;
}

onChange(({ edited }) => edited && edited.id === shown?.id && showTraits(edited));
parts.back.addEventListener("click", closeMemory);
onPress(parts.pin, () => edit(shown.id, { pinned: !shown.pinned }));
parts.reword.addEventListener("click", () => {
  const { id } = shown;
  parts.body.hidden = parts.actions.hidden = true;
  reword(shown, async (changed) => {
    if (id !== openId()) return;
    await openMemory(id);
    parts.reword.focus();
    if (changed) toast("Memory reworded.");
  });
});
onSubmit(parts.importanceForm, async ({ importance }) => {
  await edit(shown.id, { importance: Number(importance) });
  toast("Importance set.");
});
onPress(parts.remove, async () => {
  const text = "It also leaves its conversation, and its review card and any note taken from it go too. This cannot be undone.";
  if (!(await confirmAction({ title: "Delete this memory?", text, action: "Delete", danger: true }))) return;
  if (!(await attempt("Not deleted", remove(shown.id)))) return;
  dropMemory();
  toast("Memory deleted.");
});
onSubmit(
  parts.tagForm,
  async ({ tags }) => {
    await edit(shown.id, { tags: [...shown.tags, tags.trim().replace(/^#/, "")] });
    parts.tagForm.reset();
    announce("Tag added.");
  },
  ({ status }) => status === 400 && "tags",
);
