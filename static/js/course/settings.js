/** A course's settings, and archiving or deleting it. */
import { onPress, onSubmit } from "../account/forms.js";
import { send } from "../api.js";
import { counted } from "../counted.js";
import { confirmAction } from "../dialog.js";
import { byId } from "../dom.js";
import { onSignal } from "../signals.js";
import { carryToast, toast } from "../toast.js";
import { showChecks } from "./avoid-checks.js";
import { coursePath, openTab, showHeader } from "./frame.js";

/** @typedef {import("./types.js").Course} Course */

// About the time between two words.
const TYPING_PAUSE_MS = 400;

const form = byId("settings-form");
const fields = form.elements;
/** As it was last loaded or saved. @type {Course | null} */
let saved = null;
let timer = 0;

const typed = () => ({
  title: fields.title.value,
  language: fields.language.value || null,
  guests: fields.guests.checked,
  instructions: fields.instructions.value,
  avoid: fields.avoid.value.split("\n").filter((/** @type {string} */ line) => line.trim()),
  strict_only: fields.strict_only.checked,
  daily_questions: fields.daily_questions.valueAsNumber || null,
});

/** Only these are sent, so that what a co-instructor has saved meanwhile stays. */
function changes() {
  const isChanged = (/** @type {[string, unknown]} */ [name, value]) =>
    saved && JSON.stringify(value) !== JSON.stringify(saved[/** @type {keyof Course} */ (name)]);
  return Object.fromEntries(Object.entries(typed()).filter(isChanged));
}

const isUnsaved = () => Object.keys(changes()).length > 0;
const checkAvoided = () => showChecks(typed().avoid, typed().language);

function showState() {
  byId("settings-state").textContent = isUnsaved() ? "You have unsaved changes." : "";
}

/** @param {Course} course */
function show(course) {
  saved = course;
  const { language } = course;
  if (language && ![...fields.language.options].some(({ value }) => value === language)) fields.language.add(new Option(language, language));
  fields.title.value = course.title;
  fields.language.value = language ?? "";
  fields.guests.checked = course.guests;
  fields.instructions.value = course.instructions;
  fields.avoid.value = course.avoid.join("\n");
  fields.strict_only.checked = course.strict_only;
  fields.daily_questions.value = course.daily_questions ?? "";
  byId("settings-fields").disabled = Boolean(course.archived_at);
  byId("archive").textContent = course.archived_at ? "Reopen the course" : "Archive the course";
  showHeader(course);
  showState();
  checkAvoided();
}

form.addEventListener("input", (/** @type {Event} */ { target }) => {
  showState();
  if (target !== fields.avoid && target !== fields.language) return;
  clearTimeout(timer);
  timer = setTimeout(checkAvoided, TYPING_PAUSE_MS);
});
onSubmit(
  form,
  async () => {
    const sent = JSON.stringify(typed());
    const course = await send("PATCH", coursePath, changes());
    // What was typed while the answer was on its way stays in the form.
    if (sent === JSON.stringify(typed())) show(course);
    else saved = course;
    toast("Settings saved.");
  },
  ({ field }) => Boolean(field?.startsWith("avoid")) && "avoid",
);
onPress(byId("archive"), async () => {
  const archived = !saved?.archived_at;
  const text = "Learners can still read it and their conversations, but can ask nothing new in it. You can reopen it at any time.";
  if (archived && !(await confirmAction({ title: "Archive this course?", text, action: "Archive" }))) return;
  show(await send("PATCH", coursePath, { ...changes(), archived }));
  toast(archived ? "The course is archived." : "The course is open again.");
});
onPress(byId("delete"), async () => {
  const text = `“${saved?.title}” will be deleted with its materials, its assignments and the instructors’ answers, for you and its ${counted(saved?.learners ?? 0, "learner")}. This cannot be undone.`;
  if (!(await confirmAction({ title: "Delete this course?", text, action: "Delete", danger: true }))) return;
  await send("DELETE", coursePath);
  saved = null;
  carryToast("The course is deleted.");
  location.replace("/courses");
});
addEventListener("beforeunload", (event) => isUnsaved() && event.preventDefault());
// Nothing may hold up the clearing of a page whose instructor has signed out.
onSignal("cleared", () => (saved = null));
openTab(show);
