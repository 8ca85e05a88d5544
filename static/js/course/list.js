/** The page of one's courses, where a course is also created, or found by its code. */
import { onSubmit } from "../account/forms.js";
import { getJson, send } from "../api.js";
import { counted } from "../counted.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { shownLearner } from "../identity.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";
import { courseAddress } from "../navigation.js";
import { NO_COURSES } from "./mine.js";
import { taughtBy } from "./words.js";

const parts = partsOf(byId("courses"));

/** @param {import("./types.js").Course} course @returns {HTMLElement} */
function courseRow(course) {
  const row = fromTemplate("course-row-template");
  row.link.href = courseAddress(course.id);
  row.title.textContent = course.title;
  row.facts.textContent = course.role === "instructor" ? `You teach it · ${counted(course.learners, "learner")}` : taughtBy(course);
  row.archived.hidden = !course.archived_at;
  return row.root;
}

/** It will be pasted into a shell, where a name must stay one argument. @param {string} name */
function grantingCommand(name) {
  const quoted = /^[\w.@-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  return `meno instructor ${name.startsWith("-") ? "-- " : ""}${quoted}`;
}

async function load() {
  byId("courses-failure").hidden = true;
  try {
    const learner = await shownLearner();
    const { courses, may_create } = learner ? await getJson("courses") : NO_COURSES;
    parts.rows.replaceChildren(...courses.map(courseRow));
    byId("create-form").hidden = !may_create;
    parts.find.classList.toggle("button-primary", !may_create);
    parts.teaching.hidden = may_create;
    parts.needsAccount.hidden = Boolean(learner?.name);
    parts.command.textContent = grantingCommand(learner?.name ?? "NAME");
    byId("courses").hidden = false;
  } catch (error) {
    byId("courses").hidden = true;
    showFailure("courses-failure", error, load);
  } finally {
    byId("courses-loading").hidden = true;
  }
}

onSubmit(byId("create-form"), async ({ title }) => {
  const course = await send("POST", "courses", { title });
  byId("create-form").reset();
  location.assign(courseAddress(course.id));
});
onSubmit(
  byId("code-form"),
  async (given) => {
    const { code } = await send("POST", "courses/preview", given);
    location.assign(`/join/${code}`);
  },
  ({ status }) => status === 404 && "code",
);
// Whoever has just run the command comes back from a terminal.
addEventListener("focus", () => parts.teaching.hidden || load());
reloadForAnotherLearner();
load();
