/** The line above the message box: the conversation's course, which can be chosen until it begins, and its rules. */
import { coursesKnown, lastCourse, myCourses, refreshCourses } from "../course/mine.js";
import { showReferral } from "../course/referral.js";
import { budgetLeft, budgetRenewal } from "../course/words.js";
import { byId, partsOf } from "../dom.js";
import { courseAddress } from "../navigation.js";
import { onSignal } from "../signals.js";
import { toast } from "../toast.js";

const NONE = "";
// For when the list of courses could not be loaded.
const UNNAMED = "Your course";

const openCourses = () => myCourses()?.courses.filter(({ archived_at }) => !archived_at) ?? [];

export class CourseLine {
  #root = byId("course-line");
  #parts = partsOf(this.#root);
  #id = NONE;
  /** The tutor of a stored conversation, whose course is fixed. @type {string | null} */
  #storedTutor = null;
  #pickers;
  ready = coursesKnown;

  /** @param {import("./pickers.js").Pickers} pickers */
  constructor(pickers) {
    this.#pickers = pickers;
    this.#parts.choice.addEventListener("change", () => this.#choose(this.#parts.choice.value, true));
    onSignal("courses", () => this.#draw());
  }

  /** For a conversation's first question. */
  get id() {
    return this.#id || undefined;
  }

  get #course() {
    return myCourses()?.courses.find(({ id }) => id === this.#id);
  }

  /**
   * @param {import("../types.js").ConversationPage | null} page null for a conversation not yet begun
   * @param {string | null} [wanted] the course that a link names
   */
  show(page, wanted = null) {
    this.#storedTutor = page?.agent_type ?? null;
    showReferral(page?.id ?? null, page?.course_id ?? null);
    if (page) {
      this.#id = page.course_id ?? NONE;
      this.#draw();
      return;
    }
    const id = wanted ?? lastCourse.get() ?? openCourses().find(({ role }) => role === "learner")?.id ?? NONE;
    const isOpen = !myCourses() || openCourses().some((course) => course.id === id);
    if (wanted && !isOpen) toast("That course is archived, or you are not in it. This conversation is in no course.");
    this.#choose(isOpen ? id : NONE, Boolean(wanted) && isOpen);
  }

  /**
   * A reply has come.
   * @param {import("../types.js").Question} question
   * @param {{conversation_id: string | null, course_id: string | null, questions_left: number | null}} done
   */
  follow({ agent_type, incognito }, { conversation_id, course_id, questions_left }) {
    this.#id = course_id ?? NONE;
    if (this.#course) this.#course.questions_left = questions_left;
    if (!incognito) {
      this.#storedTutor ??= agent_type ?? null;
      if (course_id) lastCourse.set(course_id);
      showReferral(conversation_id, course_id);
    }
    this.#draw();
  }

  /**
   * Why the course refused a question, going by how it stands now.
   * @param {import("../api.js").Problem} problem
   * @returns {Promise<{title: string, detail: string, isClosed: boolean} | null>} null if the course is not the cause
   */
  async explain({ status, quota }) {
    if (!this.#id || status < 400 || status >= 500) return null;
    await refreshCourses();
    const course = this.#course;
    const detail = "Your message is kept.";
    if (!course) {
      const hasLeft = status === 404 && myCourses() && !this.#storedTutor;
      return hasLeft ? { title: "You are no longer in this course", detail, isClosed: true } : null;
    }
    if (course.archived_at) return { title: "This course is archived, and takes no new questions", detail, isClosed: true };
    if (quota !== "course") return null;
    return { title: "You have used today’s questions in this course", detail: `${detail} ${budgetRenewal(course)}`, isClosed: false };
  }

  /** @param {string} id @param {boolean} isDeliberate */
  #choose(id, isDeliberate) {
    this.#id = id;
    if (isDeliberate && this.#pickers.remembers) lastCourse.set(id);
    if (this.#course?.language) this.#pickers.show({ language: this.#course.language });
    this.#draw();
  }

  #draw() {
    const { choice, picker, name, rules } = this.#parts;
    const course = this.#course;
    const isFixed = this.#storedTutor !== null;
    const options = openCourses().map(({ id, title }) => new Option(title, id));
    // One that has closed meanwhile stays until the learner moves on, so that no question goes elsewhere unnoticed.
    if (this.#id && !options.some(({ value }) => value === this.#id)) options.push(new Option(course?.title ?? UNNAMED, this.#id));
    choice.replaceChildren(...options, new Option("No course", NONE));
    choice.value = this.#id;
    this.#root.hidden = isFixed ? !this.#id : !options.length;
    picker.hidden = isFixed;
    name.hidden = !isFixed;
    Object.assign(name, { textContent: course?.title ?? UNNAMED, href: courseAddress(this.#id) });
    const standing = course ? standingOf(course).join(" · ") : "";
    // A screen reader speaks it whenever it is written.
    if (rules.textContent !== standing) rules.textContent = standing;
    this.#pickers.holdToStrict(Boolean(course?.strict_only) && this.#storedTutor !== "normal", this.#storedTutor);
  }
}

/** @param {import("../course/types.js").Course} course */
function standingOf(course) {
  if (course.archived_at) return ["Archived"];
  const trying = course.role === "instructor" && "Trying it as a learner";
  return [trying, course.strict_only && "Hints only", budgetLeft(course)].filter(Boolean);
}
