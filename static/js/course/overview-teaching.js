/** An instructor's overview: the join link, and how far the course is set up. */
import { getJson } from "../api.js";
import { counted, countedList } from "../counted.js";
import { byId, partsOf } from "../dom.js";
import { coursePath } from "./frame.js";
import { showJoinLink } from "./share.js";
import { rulesOf } from "./words.js";

const parts = partsOf(byId("teaching"));

/** @param {string} part @param {string} done empty if it is not @param {string} invitation */
function showStep(part, done, invitation) {
  parts[part].querySelector(".hint").textContent = done || invitation;
  parts[part].querySelector(".outcome").hidden = !done;
}

/** @param {import("./types.js").Course} course */
export async function showTeaching(course) {
  const [{ materials }, { assignments }, { waiting }] = await Promise.all([
    getJson(`${coursePath}/materials`),
    getJson(`${coursePath}/assignments`),
    getJson(`${coursePath}/questions`),
    showJoinLink(course),
  ]);
  const published = assignments.filter((/** @type {{state: string}} */ { state }) => state === "published").length;
  const guidance = [course.instructions && "Instructions", countedList([course.avoid.length, "construct not yet taught", "constructs not yet taught"]), ...rulesOf(course)];
  parts.waiting.hidden = !waiting;
  parts.waitingCount.textContent = `${counted(waiting, "question waits", "questions wait")} for an instructor`;
  parts.steps.hidden = Boolean(course.archived_at);
  showStep("materials", countedList([materials.length, "material"]), "Slides, PDFs, notebooks or notes. The tutor cites them.");
  showStep("guidance", guidance.filter(Boolean).join(" · "), "Instructions, what is not taught yet, hints only, and a daily budget.");
  showStep("assignments", published ? `${counted(published, "assignment")} published` : "", "A task with tests. The tutor gives only hints on it.");
  showStep("people", "", course.learners ? `${counted(course.learners, "learner")} so far.` : "Nobody yet.");
  showStep("class", "", "A pattern is shown once three learners share it.");
}
