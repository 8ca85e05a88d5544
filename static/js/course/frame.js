/** The frame around each tab of a course: it loads the course, and shows the header and the tab, or why it cannot. */
import { getJson, Problem } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";

/** @typedef {import("./types.js").Course} Course */

const page = byId("course-page");

/** @type {string} */
export const courseId = page.dataset.course;
/** The course's path below `/api/`, and with a slash before it, the address of its overview. */
export const coursePath = `courses/${encodeURIComponent(courseId)}`;

/** @param {"loading" | "failure" | "closed" | "tab"} state */
function showOnly(state) {
  for (const name of ["loading", "failure", "closed", "tab"]) byId(`course-${name}`).hidden = name !== state;
}

/** Why the tab is not for this person, and where to go instead. @param {string} title @param {string} text @param {string} label @param {string} address */
function close(title, text, label, address) {
  const parts = partsOf(byId("course-closed"));
  parts.title.textContent = title;
  parts.text.textContent = text;
  Object.assign(parts.way, { textContent: label, href: address });
  showOnly("closed");
}

/** @param {Course} course */
export function showHeader(course) {
  const head = byId("course-head");
  const parts = partsOf(head);
  const teaches = course.role === "instructor";
  document.title = `${page.dataset.tab} · ${course.title} · Meno`;
  parts.title.textContent = course.title;
  parts.role.hidden = !teaches;
  parts.archived.hidden = !course.archived_at;
  for (const link of head.querySelectorAll("[data-instructors-only]")) link.hidden = !teaches;
  head.hidden = false;
}

/** @returns {Promise<Course | null>} null once the page says why there is none to show */
async function loadCourse() {
  try {
    return await getJson(coursePath);
  } catch (error) {
    if (!(error instanceof Problem && error.isGone)) throw error;
    byId("course-head").hidden = true;
    if (error.status === 401) {
      const signIn = `/account?${new URLSearchParams({ next: location.pathname + location.search })}#sign-in`;
      close("Sign in to open this course", "If you are new to it, ask your instructor for its join link.", "Sign in", signIn);
    } else {
      close("You are not in this course", "It may have been deleted. To join a course, open its join link.", "Your courses", "/courses");
    }
    return null;
  }
}

/**
 * Load the course, let `fill` load and draw the tab, and then show it. A Problem that `fill` throws becomes the
 * page's error state, whose "Try again" runs it anew; so add listeners outside it.
 * @param {(course: Course) => unknown} fill
 * @returns {() => Promise<void>} loads everything again, with the tab left in view meanwhile
 */
export function openTab(fill) {
  async function load() {
    try {
      const course = await loadCourse();
      if (!course) return;
      showHeader(course);
      if ("instructorsOnly" in page.dataset && course.role !== "instructor") {
        return close("This page is for instructors", "You are a learner in this course.", "Go to the overview", `/${coursePath}`);
      }
      await fill(course);
      showOnly("tab");
    } catch (error) {
      showOnly("failure");
      showFailure("course-failure", error, load);
    }
  }
  reloadForAnotherLearner();
  load();
  return load;
}
