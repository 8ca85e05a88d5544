/** The page of a join link: what the course is, what its instructors see, and the way in for whoever is here. */
import { onSubmit } from "../account/forms.js";
import { getJson, Problem, send, startSession } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { currentLearner } from "../identity.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";
import { courseAddress } from "../navigation.js";
import { carryToast } from "../toast.js";
import { lastCourse } from "./mine.js";
import { rulesOf, taughtBy } from "./words.js";

const { code } = byId("join").dataset;
const parts = partsOf(byId("join-invitation"));

/** @param {"loading" | "failure" | "closed" | "invitation"} state */
function showOnly(state) {
  for (const name of ["loading", "failure", "closed", "invitation"]) byId(`join-${name}`).hidden = name !== state;
}

/** @param {string} heading @param {string} reason */
function close(heading, reason) {
  const { title, text } = partsOf(byId("join-closed"));
  title.textContent = heading;
  text.textContent = reason;
  showOnly("closed");
}

/** @param {boolean} isNeeded */
function askForAccessCode(isNeeded) {
  parts.accessCode.hidden = byId("join-access_code").disabled = !isNeeded;
}

/** @param {import("./types.js").Preview} course @param {{access_code: boolean}} access */
function invite(course, access) {
  const learner = currentLearner();
  const mayJoin = course.guests || Boolean(learner?.name);
  document.title = `Join ${course.title} · Meno`;
  parts.title.textContent = course.title;
  parts.facts.textContent = [taughtBy(course), ...rulesOf(course)].filter(Boolean).join(" · ");
  byId("join-form").hidden = Boolean(course.role) || !mayJoin;
  parts.needsAccount.hidden = Boolean(course.role) || mayJoin;
  parts.member.hidden = !course.role;
  parts.standing.textContent =
    course.role === "instructor" ? "You teach this course. This is the page that your learners get." : "You are in this course already.";
  parts.open.href = courseAddress(course.id ?? "");
  parts.asGuest.hidden = Boolean(learner?.name);
  parts.submit.textContent = learner?.name ? "Join the course" : "Join as a guest";
  byId("join-name").value ||= learner?.name ?? "";
  askForAccessCode(!learner && access.access_code);
  showOnly("invitation");
}

async function load() {
  try {
    const [course, access] = await Promise.all([send("POST", "courses/preview", { code }), getJson("access")]);
    if (course.removed) close("You were removed from this course", `Only an instructor of “${course.title}” can let you back in.`);
    else if (course.archived && !course.role) close("This course is archived", `“${course.title}” takes no new learners. Ask your instructor for a newer link.`);
    else invite(course, access);
  } catch (error) {
    if (error instanceof Problem && [400, 404].includes(error.status)) return close("This link leads to no course", error.message);
    showOnly("failure");
    showFailure("join-failure", error, load);
  }
}

onSubmit(
  byId("join-form"),
  async ({ name, access_code }) => {
    if (!currentLearner()) await startSession("session", /** @type {object} */ ({ access_code }));
    askForAccessCode(false);
    const course = await send("POST", "courses/join", { code, name });
    lastCourse.set(course.id);
    carryToast("You have joined the course.");
    location.replace(courseAddress(course.id));
  },
  ({ status }) => status === 403 && !parts.accessCode.hidden && "access_code",
);
reloadForAnotherLearner();
load();
