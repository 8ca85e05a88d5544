/** Courses in the sidebar: the entry, for those who have or may create one, and the marks of instructors' answers. */
import { getJson } from "../api.js";
import { myCourses } from "../course/mine.js";
import { byId, partsOf } from "../dom.js";
import { onSignal } from "../signals.js";

// An answer is written by a person, minutes or days later, and nothing tells the page.
const LOOK_EVERY_MS = 60_000;
const CHANGES_MARKS = /^(referrals|conversations|courses\/[^/]+\/questions)\//;

/** Conversations with an answer that has not been seen. @type {string[]} */
let unread = [];
let asked = 0;

/** @param {HTMLElement} link to a conversation */
export function markIfAnswered(link) {
  const mark = /** @type {HTMLElement} */ (link.nextElementSibling);
  mark.hidden = !unread.includes(link.dataset.id ?? "");
}

async function look() {
  const turn = ++asked;
  // The marks are a courtesy: after a failure they stay as they were.
  const found = myCourses()?.courses.length ? await getJson("referrals").catch(() => null) : { unread: [], waiting: 0 };
  if (!found || turn !== asked) return;
  ({ unread } = found);
  const { badge, count } = partsOf(byId("courses-entry"));
  const total = unread.length + found.waiting;
  badge.hidden = !total;
  count.textContent = total.toLocaleString();
  for (const link of byId("conversation-groups").querySelectorAll("a[data-id]")) markIfAnswered(link);
}

function showEntry() {
  const mine = myCourses();
  byId("courses-entry").hidden = !mine?.courses.length && !mine?.may_create;
  look();
}

showEntry();
onSignal("courses", showEntry);
onSignal("wrote", (path) => CHANGES_MARKS.test(path) && look());
setInterval(() => document.hidden || look(), LOOK_EVERY_MS);
