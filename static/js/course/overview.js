/** A course's first tab: one view for each role, and for both their name on the roster, and leaving. */
import { onPress, onSubmit } from "../account/forms.js";
import { send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId } from "../dom.js";
import { carryToast, toast } from "../toast.js";
import { coursePath, openTab } from "./frame.js";
import { showLearning } from "./overview-learning.js";
import { showTeaching } from "./overview-teaching.js";

/** @type {import("./types.js").Course} */
let course;

const LEAVING = {
  learner:
    "You are taken off the roster and out of every figure, and what you sent to the instructors is withdrawn, with their answers. " +
    "You keep your conversations and memories. The join link lets you join again.",
  instructor: "The course goes on with its other instructors. To teach it again, you must join and be made an instructor anew.",
};

onSubmit(byId("own-form"), async ({ name }) => {
  byId("own-name").value = (await send("PATCH", `${coursePath}/me`, { name })).name;
  toast("Name saved.");
});
onPress(byId("leave"), async () => {
  if (!(await confirmAction({ title: "Leave this course?", text: LEAVING[course.role], action: "Leave", danger: true }))) return;
  await send("DELETE", `${coursePath}/me`);
  carryToast("You have left the course.");
  location.replace("/courses");
});

openTab((loaded) => {
  course = loaded;
  const teaches = course.role === "instructor";
  byId("teaching").hidden = !teaches;
  byId("learning").hidden = teaches;
  byId("own-name").value = course.name;
  byId("leave").parentElement.hidden = teaches && course.instructors.length === 1;
  return teaches ? showTeaching(course) : showLearning(course);
});
