/** An exercise beside the chat: opening it, checking an answer, giving up, asking for help, and going on. */
import { announce } from "../announcer.js";
import { getJson, Problem, send } from "../api.js";
import { dueWords } from "../assignments/rows.js";
import { admit } from "../chat/access.js";
import { interpreters } from "../checks/checker.js";
import { headline } from "../checks/marks.js";
import { confirmAction } from "../dialog.js";
import { byId, partsOf, textElement } from "../dom.js";
import { identified, learnerTabStore, shownLearner } from "../identity.js";
import { LABELS, MAIN_FILES } from "../runner/languages.js";
import { onSignal, signal } from "../signals.js";
import { Bench } from "../workspace/bench.js";
import { Pane } from "../workspace/pane.js";
import { Answer, discardDraft } from "./answer.js";
import { programOf, trialOf, withoutDriver } from "./trial.js";
import { isOver } from "./types.js";
import { showVerdict } from "./verdict.js";

/**
 * @typedef {import("./types.js").Exercise} Exercise
 * @typedef {import("../checks/types.js").Run} Run
 */

// The chat rewrites the address, perhaps before this runs. So the page tells which exercise a link named, and
// the tab remembers which is open.
const OPEN = "exercise";
const { linked } = byId("exercise").dataset;
const TASKS = {
  write: "Write the code",
  fix: "Fix the bug",
  predict: "Predict the output",
  order: "Put the lines in order",
  rematch: "Rematch with your own bug",
};

/** @param {string} id */
const pathOf = (id) => `exercises/${encodeURIComponent(id)}`;

/** @param {[name: string, text: string]} file */
function fileView([name, text]) {
  const view = Object.assign(document.createElement("details"), { open: true });
  view.append(textElement("summary", name), textElement("pre", text, "as-typed"));
  return view;
}

class ExercisePanel {
  #id = "";
  /** Null while it loads, or if it could not. @type {Exercise | null} */
  #exercise = null;
  /** Of the latest check, with the answer that was run. @type {{answer: string, run: Run | null} | null} */
  #checked = null;
  #ranCode = "";
  // Counts openings, so that an answer which arrives after the learner has moved on is dropped.
  #visit = 0;
  #isBusy = false;
  /** @type {HTMLElement} */
  #root = byId("exercise");
  #parts = partsOf(this.#root);
  #wayBack = partsOf(byId("exercise-aside"));
  /** @type {Answer} */
  #answer = new Answer(this.#root, () => this.#bench.noteChange());
  /** @type {Bench} */
  #bench = new Bench(this.#root, {
    run: (isStepped) => this.#run(isStepped),
    isCurrent: () => this.#ranCode === this.#answer.code,
    point: (file, line) => this.#answer.mark(file === MAIN_FILES.python ? line : null),
    tidy: withoutDriver,
  });
  #pane = new Pane(this.#root, () => this.#bench.run?.stop());

  constructor() {
    const parts = this.#parts;
    parts.check.addEventListener("click", () => this.#check());
    parts.giveUp.addEventListener("click", () => this.#giveUp());
    parts.help.addEventListener("click", () => this.#askForHelp());
    parts.next.addEventListener("click", () => this.#goOn());
    parts.restart.addEventListener("click", () => this.#startOver());
    parts.reload.addEventListener("click", () => this.open(this.#id));
    for (const button of [parts.close, this.#wayBack.close]) button.addEventListener("click", () => this.#close());
    this.#wayBack.back.addEventListener("click", () => this.#show());
    onSignal("exercise", (id) => this.open(id));
    identified.then(() => {
      const id = linked || learnerTabStore.get(OPEN);
      if (id) this.open(id, Boolean(linked) || this.#pane.wasShown);
    });
  }

  /** @param {string} id @param {boolean} [isShown] otherwise the chat only offers the way back to it */
  async open(id, isShown = true) {
    const visit = this.#begin(id);
    if (isShown) this.#show();
    try {
      if (!(await shownLearner())) await admit();
      learnerTabStore.set(OPEN, id);
      const exercise = await getJson(pathOf(id));
      if (visit === this.#visit) this.#present(exercise);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (visit === this.#visit) this.#explainMissing(error);
    }
  }

  /** @param {string} id empty for none */
  #begin(id) {
    this.#id = id;
    this.#exercise = this.#checked = null;
    this.#bench.clear();
    this.#setBusy(false);
    this.#root.dataset.view = "loading";
    this.#parts.trouble.hidden = this.#parts.verdict.hidden = true;
    this.#entitle("Exercise", "");
    byId("exercise-aside").hidden = !id;
    learnerTabStore.set(OPEN, id || null);
    return ++this.#visit;
  }

  #show() {
    this.#pane.show();
    this.#parts.title.focus();
  }

  #close() {
    this.#begin("");
    this.#pane.hide();
    byId("scroller").focus();
  }

  /** @param {string} title @param {string} facts */
  #entitle(title, facts) {
    this.#parts.title.textContent = this.#wayBack.title.textContent = title;
    this.#parts.facts.textContent = facts;
  }

  /** @param {Problem} problem */
  #explainMissing({ status, message }) {
    const { why, reload, signIn } = this.#parts;
    const isUnknown = status === 404;
    const isAssignment = this.#id.startsWith("assignment:");
    // A withdrawn assignment may come back.
    if (isUnknown && !isAssignment) discardDraft(this.#id);
    this.#root.dataset.view = "missing";
    this.#entitle(isUnknown ? "No such exercise" : "The exercise could not be loaded", "");
    const gone = isAssignment ? "This assignment is not published or has no tests yet, or you are not in its course." : "The link may be mistyped, or the exercise has been removed.";
    why.textContent = isUnknown ? gone : message;
    signIn.hidden = status !== 401 && status !== 403;
    reload.hidden = isUnknown || !signIn.hidden;
  }

  /** @param {Exercise} exercise */
  #present(exercise) {
    const { kind, language, attempt } = exercise;
    const parts = this.#parts;
    if (exercise.program) interpreters[language].warm();
    Object.assign(this.#root.dataset, { view: "ready", language });
    this.#entitle(exercise.title, [exercise.course_id ? "Assignment" : TASKS[kind], LABELS[language], ...exercise.concept_titles.slice(0, 1)].join(" · "));
    parts.story.innerHTML = exercise.story_html;
    parts.assigned.hidden = !exercise.course_id;
    parts.due.textContent = `${dueWords(exercise.due_at)}.`;
    parts.files.replaceChildren(...Object.entries(exercise.files).map(fileView));
    parts.step.hidden = language !== "python";
    this.#answer.open(exercise);
    if (attempt?.answer) this.#checked = attempt;
    if (attempt && (attempt.outcome === "solved" || (attempt.outcome === "open" && attempt.failures))) {
      showVerdict(parts.verdict, exercise, { correct: attempt.outcome === "solved", run: attempt.run });
    }
    if (exercise.failure && !attempt?.answer && !isOver(exercise)) {
      this.#checked = { answer: exercise.starter, run: exercise.failure };
      showVerdict(parts.verdict, exercise, { correct: false, run: exercise.failure });
    }
    this.#update(exercise);
    parts.story.parentElement.scrollTop = 0;
  }

  /** Shows all that depends on the attempt. @param {Exercise} exercise */
  #update(exercise) {
    const parts = this.#parts;
    const [over, isPrediction] = [isOver(exercise), exercise.kind === "predict"];
    const trial = trialOf(exercise, this.#checked?.run?.call);
    this.#exercise = exercise;
    this.#answer.update(exercise);
    parts.trying.hidden = isPrediction && !over;
    parts.trial.hidden = !trial;
    parts.trialLabel.textContent = [trial?.before, trial?.call].filter(Boolean).join("\n");
    // An assignment has no solution to show.
    parts.giveUp.hidden = over || Boolean(exercise.course_id);
    parts.next.hidden = !over;
    parts.check.hidden = isPrediction && over;
    parts.check.classList.toggle("button-primary", !over);
    parts.solution.hidden = !over || Boolean(exercise.course_id);
    parts.noSolution.hidden = Boolean(exercise.reference_html || exercise.explanation_html);
    parts.solutionTitle.textContent = isPrediction ? "Its output" : exercise.kind === "rematch" ? "What worked before" : "One solution";
    parts.reference.innerHTML = exercise.reference_html ?? "";
    parts.explanation.innerHTML = exercise.explanation_html ?? "";
    // Long lines scroll sideways, which a keyboard can do only with the focus inside.
    for (const pre of this.#root.querySelectorAll(".code-block pre")) pre.setAttribute("tabindex", "0");
  }

  /** Nothing is recorded. Running a prediction's program would give the answer away. @param {boolean} isStepped */
  async #run(isStepped) {
    const exercise = this.#exercise;
    if (!exercise) return;
    if (this.#parts.trying.hidden) return this.#check();
    this.#ranCode = this.#answer.code;
    const program = programOf(exercise, this.#ranCode, trialOf(exercise, this.#checked?.run?.call));
    const running = this.#bench.start({ ...program, isStepped });
    this.#parts.trying.scrollIntoView({ block: "nearest" });
    if (await running) this.#parts.trying.scrollIntoView({ block: "nearest" });
  }

  /**
   * One request at a time. If it fails, the page says why and stays as it is.
   * @template Result
   * @param {string} failure @param {(exercise: Exercise) => Promise<Result>} request @param {(result: Result) => void} onDone
   */
  async #attempt(failure, request, onDone) {
    const [exercise, visit] = [this.#exercise, this.#visit];
    const { trouble, troubleTitle, troubleDetail } = this.#parts;
    if (!exercise || this.#isBusy) return;
    trouble.hidden = true;
    this.#setBusy(true);
    try {
      const result = await request(exercise);
      if (visit === this.#visit) onDone(result);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (visit !== this.#visit) return;
      trouble.hidden = false;
      troubleTitle.textContent = failure;
      troubleDetail.textContent = error.message;
    } finally {
      if (visit === this.#visit) this.#setBusy(false);
    }
  }

  /** @param {boolean} isBusy */
  #setBusy(isBusy) {
    const { check, checkLabel, giveUp, help, next } = this.#parts;
    this.#isBusy = isBusy;
    // A disabled button would drop the focus.
    for (const button of [check, giveUp, help, next]) button.ariaDisabled = String(isBusy);
    checkLabel.textContent = "Check";
  }

  #check() {
    const answer = this.#answer.text;
    const { checkLabel, next, verdict } = this.#parts;
    const request = async (/** @type {Exercise} */ { id, program }) => {
      if (!answer.trim()) throw new Problem({ detail: program ? "Write some code first." : "Type what you think it prints first." });
      checkLabel.textContent = "Checking…";
      const run = program && (await interpreters[program.language].judge({ ...program, code: answer }));
      if (run?.outcome === "skipped") {
        const unloaded = program && `${LABELS[program.language]} could not be loaded. Check your connection, then try again.`;
        throw new Problem({ detail: (run.needs === "interpreter" && unloaded) || `${headline(run)}.` });
      }
      return { run, ...(await send("POST", `${pathOf(id)}/check`, { answer, run: run ?? undefined })) };
    };
    return this.#attempt("Not checked", request, (result) => {
      this.#checked = { answer, run: result.run };
      this.#bench.clear();
      this.#update(result.exercise);
      announce(showVerdict(verdict, result.exercise, result));
      if (result.correct) next.focus();
      verdict.scrollIntoView({ block: result.correct ? "start" : "nearest" });
    });
  }

  async #giveUp() {
    const text = "You will see a solution, and this will count as not solved. The tutor can give you a hint instead.";
    if (this.#isBusy || !(await confirmAction({ title: "Give up?", text, action: "Show the solution" }))) return;
    const { solution, solutionTitle, verdict } = this.#parts;
    const request = (/** @type {Exercise} */ { id }) => send("POST", `${pathOf(id)}/give-up`);
    return this.#attempt("The solution could not be fetched", request, (exercise) => {
      verdict.hidden = true;
      this.#update(exercise);
      solutionTitle.focus();
      solution.scrollIntoView({ block: "nearest" });
    });
  }

  async #startOver() {
    const question = { title: "Start over?", text: "Your changes to this exercise will be lost.", action: "Start over" };
    if (this.#answer.code === this.#exercise?.starter || !(await confirmAction(question))) return;
    this.#bench.clear();
    this.#parts.verdict.hidden = true;
    this.#answer.startOver();
  }

  /** The tutor is told how the code runs as it is now, which is not counted as a check. */
  #askForHelp() {
    const answer = this.#answer.text;
    const request = async (/** @type {Exercise} */ { id, program }) => {
      const checked = this.#checked?.answer === answer ? this.#checked.run : null;
      const run = checked ?? (program && (await interpreters[program.language].judge({ ...program, code: answer })));
      // An earlier hint may have begun a conversation since it was fetched.
      /** @type {Exercise} */
      const { title, kind, language, attempt, course_id } = await getJson(pathOf(id));
      const conversation_id = attempt?.conversation_id ?? null;
      return { id, title, kind, language, answer, run: run?.outcome === "skipped" ? null : run, conversation_id, course_id };
    };
    return this.#attempt("Not sent", request, (help) => {
      this.#pane.makeWayForChat();
      signal("exercise-help", help);
    });
  }

  #goOn() {
    if (this.#exercise?.course_id) return location.assign(`/courses/${this.#exercise.course_id}/assignments`);
    const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
    const request = (/** @type {Exercise} */ { language }) => getJson(`practice?${new URLSearchParams({ language, timezone })}`);
    return this.#attempt("What comes next could not be fetched", request, ({ steps }) => {
      const step = steps.find((/** @type {{id: string, done: boolean}} */ { id, done }) => !done && id !== this.#id);
      if (step && step.type !== "cards") this.open(step.id);
      else location.assign(step ? "/review" : "/practice");
    });
  }
}

new ExercisePanel();
