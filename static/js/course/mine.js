/** The courses that the learner is in, kept up to date for the sidebar and the chat. */
import { getJson } from "../api.js";
import { currentLearner, identified, learnerStore } from "../identity.js";
import { onSignal, signal } from "../signals.js";

/** @typedef {{courses: import("./types.js").Course[], may_create: boolean}} Mine */

// Joining, leaving, creating, changing or deleting one.
const CHANGES_COURSES = /^courses(\/(?!preview$)[^/]+(\/me)?)?$/;

/** A visitor's. @type {Mine} */
export const NO_COURSES = { courses: [], may_create: false };

/** Null until the server has said. @type {Mine | null} */
let mine = null;
let asked = 0;

export const myCourses = () => mine;

/** @param {Mine} found */
function know(found) {
  mine = found;
  signal("courses", found);
}

/** After a failure the list stays as it was: whatever needs a course will meet the failure too, and explain it. */
export async function refreshCourses() {
  const turn = ++asked;
  const found = currentLearner() === null ? NO_COURSES : await getJson("courses").catch(() => null);
  if (found && (!mine || turn === asked)) know(found);
}

/** Settles once the first answer, or failure, is in. */
export const coursesKnown = identified.then((learner) => {
  onSignal("learner", refreshCourses);
  onSignal("wrote", (path) => CHANGES_COURSES.test(path) && refreshCourses());
  document.addEventListener("visibilitychange", () => document.hidden || refreshCourses());
  // Most learners have no course, and their chat need not wait for a second answer.
  return learner?.courses === 0 && !learner.may_create_courses ? know(NO_COURSES) : refreshCourses();
});

/** The course that a new conversation begins in. "" stands for none, and null for no choice yet. */
export const lastCourse = {
  /** @returns {string | null} */
  get: () => learnerStore.get("course"),
  /** @param {string} id */
  set: (id) => learnerStore.set("course", id),
};
