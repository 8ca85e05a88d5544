/** The assignments tab. `#new` and `#edit-<id>` open the form, so that Back and a reload do what they should. */
import { getJson, Problem } from "../api.js";
import { coursePath, openTab } from "../course/frame.js";
import { byId } from "../dom.js";
import { toast } from "../toast.js";
import { AssignmentList } from "./list.js";

const path = `${coursePath}/assignments`;
let publishesAtOnce = false;
let visit = 0;
/** Learners never need it. @type {Promise<import("./form.js").AssignmentForm> | undefined} */
let form;

/** @param {import("../course/types.js").Course} course @param {string | undefined} id none for a new one */
async function showForm(course, id) {
  const own = visit;
  form ??= import("./form.js").then(({ AssignmentForm }) => new AssignmentForm(path, () => location.assign("#")));
  const [loaded, saved] = await Promise.all([form, id ? getJson(`${path}/${id}`) : null]);
  if (own !== visit) return;
  byId("assignments").hidden = true;
  loaded.open(saved, course.language === "javascript" ? "javascript" : "python");
  if (publishesAtOnce) loaded.publish();
}

/** @param {import("../course/types.js").Course} course */
async function show(course) {
  const own = ++visit;
  const [wanted, id] = /^#(?:new|edit-(\w+))$/.exec(location.hash) ?? [];
  try {
    if (wanted && course.role === "instructor") return await showForm(course, id);
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    toast("That assignment has been deleted.");
    history.replaceState(null, "", "#");
  } finally {
    publishesAtOnce = false;
  }
  const { assignments } = await getJson(path);
  if (own !== visit) return;
  (await form)?.close();
  list.show(assignments, course);
}

const reload = openTab(show);
const list = new AssignmentList(path, reload, (id) => {
  publishesAtOnce = true;
  location.assign(`#edit-${id}`);
});
addEventListener("hashchange", reload);
addEventListener("pageshow", ({ persisted }) => persisted && reload());
