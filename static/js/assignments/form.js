/** The form that writes an assignment: keeping what is typed, checking it, saving and publishing. */
import { clearFaults, FieldFault, onSubmit } from "../account/forms.js";
import { Problem, send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId, partsOf, textElement } from "../dom.js";
import { toast } from "../toast.js";
import { check, interpreters } from "./checking.js";
import { Fields } from "./fields.js";
import { unsaved } from "./unsaved.js";

/**
 * @typedef {import("./types.js").Finding} Finding
 * @typedef {import("./types.js").Saved} Saved
 * @typedef {import("./types.js").Written} Written
 */

const BLANK = { title: "", kind: "write", level: "beginner", story: "", starter: "", reference: "", explanation: "", due_at: null };

/** @param {HTMLElement} line @param {Finding} [finding] */
function showFinding(line, finding) {
  line.textContent = finding?.text ?? "";
  line.dataset.tone = finding?.tone;
  return line;
}

export class AssignmentForm {
  /** @type {HTMLFormElement} */
  #form = byId("assignment");
  #parts = partsOf(this.#form);
  #fields = new Fields(this.#parts);
  /** Null for a new one. @type {Saved | null} */
  #saved = null;
  /** The one that the typing began from. @type {number | undefined} */
  #revision;
  // Counts edits and openings, so that a check which ends after one is not taken for the form's.
  #changes = 0;
  /** @type {Written["language"]} */
  #language = "python";
  #path;
  #onSaved;

  /** @param {string} path below `/api/` @param {() => void} onSaved */
  constructor(path, onSaved) {
    this.#path = path;
    this.#onSaved = onSaved;
    let pressed = "";
    this.#form.addEventListener("submit", ({ submitter }) => {
      pressed = submitter?.getAttribute("value") ?? "check";
    });
    onSubmit(this.#form, () => this.#submit(pressed).catch((error) => Promise.reject(this.#placed(error))));
    this.#form.addEventListener("input", () => {
      this.#changes++;
      unsaved.set(this.#saved?.id, { written: this.#fields.read(), revision: this.#revision });
      this.#report([]);
    });
    this.#parts.reference.addEventListener("focus", () => interpreters[this.#fields.read().language].warm());
    this.#parts.discard.addEventListener("click", async () => {
      const question = { title: "Discard what you typed?", text: "This cannot be undone.", action: "Discard", danger: true };
      if (!(await confirmAction(question))) return;
      unsaved.set(this.#saved?.id, null);
      this.open(this.#saved, this.#language);
    });
  }

  /** @param {Saved | null} saved @param {Written["language"]} language for a new one */
  open(saved, language) {
    const parts = this.#parts;
    const [typed, isPublished] = [unsaved.get(saved?.id), saved?.state === "published"];
    this.#changes++;
    this.#saved = saved;
    this.#language = language;
    this.#revision = typed?.revision ?? saved?.revision;
    this.#fields.fill(typed?.written ?? saved ?? { ...BLANK, language, concepts: [], tests: [], wrong: [], files: {} });
    parts.heading.textContent = saved ? "Edit the assignment" : "New assignment";
    parts.restored.hidden = !typed;
    parts.save.hidden = isPublished;
    parts.publish.textContent = isPublished ? "Check and save" : "Check and publish";
    parts.preview.hidden = true;
    clearFaults(this.#form);
    this.#report([]);
    this.#form.hidden = false;
    parts.heading.focus();
  }

  close() {
    this.#changes++;
    this.#form.hidden = true;
  }

  /** Not if unsaved typing has come back, which the instructor should see first. */
  publish() {
    if (this.#parts.restored.hidden) this.#form.requestSubmit(this.#parts.publish);
  }

  /** @param {string} action check, save or publish */
  async #submit(action) {
    this.#fields.dropBlankRows();
    this.#requireWhole(action);
    if (action !== "save") {
      const summary = await this.#check();
      if (!summary || action === "check" || !(await this.#mayPublish(summary))) return;
    }
    const saved = this.#saved;
    if (!(await this.#save({ ...this.#fields.read(), publish: action === "publish" }))) return;
    unsaved.set(saved?.id, null);
    toast(action === "save" || saved?.state === "published" ? "Saved." : "Published. Your learners can see it now.");
    this.#onSaved();
  }

  /** @param {string} action */
  #requireWhole(action) {
    const { tests, mistakes } = this.#fields;
    /** @param {HTMLInputElement} input @param {string} message */
    const need = (input, message) => {
      if (!input.value.trim()) throw new FieldFault(input.name, message);
    };
    if (action === "publish") need(this.#parts.story, "Say what learners should do.");
    if (action !== "save" && !tests.rows.length) need(tests.add().call, "Add at least one test.");
    for (const { call, expects, expected } of tests.rows) {
      if (expects.value === "gives") need(call, "Give the call whose value is tested, or choose “Print”.");
      if (action !== "save" && expects.value !== "prints") need(expected, "Say what you expect.");
    }
    for (const { misconception, hint } of mistakes.rows) {
      need(misconception, "Name the mistake in a few words.");
      need(hint, "Give a hint for it.");
    }
  }

  /** @returns {Promise<Finding[] | null>} null if the form has changed meanwhile */
  async #check() {
    const { tests, mistakes, signs } = this.#fields;
    const [written, changes] = [this.#fields.read(), this.#changes];
    const { program, story_html } = await send("POST", `${this.#path}/preview`, written);
    this.#parts.shown.innerHTML = story_html;
    for (const pre of this.#parts.shown.querySelectorAll("pre")) pre.tabIndex = 0;
    this.#parts.preview.hidden = !story_html;
    this.#report([{ tone: "plain", text: "Running your code in this browser…" }]);
    this.#parts.report.scrollIntoView({ block: "center" });
    const report = await check(program, written);
    if (changes !== this.#changes) {
      this.#report([{ tone: "doubt", text: "The form changed while it was being checked. Check it again." }]);
      return null;
    }
    this.#report(report.summary);
    for (const [index, finding] of report.tests) showFinding(tests.rows[index].finding, finding);
    for (const [index, finding] of report.mistakes) {
      showFinding(mistakes.rows[index].finding, finding);
      signs.set(mistakes.rows[index], { test: tests.rows[finding.test ?? -1], got: finding.got ?? null });
    }
    this.#form.querySelector(".finding[data-tone=bad]")?.scrollIntoView({ block: "center" });
    return report.summary;
  }

  /** @param {Finding[]} summary */
  async #mayPublish(summary) {
    if (summary.some(({ tone }) => tone === "bad")) {
      toast("Not published: the reference does not pass.");
      return false;
    }
    const doubts = summary.filter(({ tone }) => tone === "doubt").map(({ text }) => text);
    const { due_at } = this.#fields.read();
    if (due_at && new Date(due_at) < new Date()) doubts.push("The due date has passed, so the tutor will not keep to hints.");
    return !doubts.length || confirmAction({ title: "Publish it anyway?", text: doubts.join(" "), action: "Publish" });
  }

  /** @param {Written & {publish: boolean}} body @returns {Promise<unknown>} false if the instructor thinks better of it */
  async #save(body) {
    if (!this.#saved) return send("POST", this.#path, body);
    const path = `${this.#path}/${this.#saved.id}`;
    try {
      return await send("PUT", path, { ...body, revision: this.#revision });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      if (error.status === 404) {
        const question = { title: "Save it as a new assignment?", text: error.message, action: "Save as new" };
        return (await confirmAction(question)) && send("POST", this.#path, body);
      }
      if (error.status !== 409 || (await send("GET", path)).revision === this.#revision) throw error;
      const question = { title: "Save over the other changes?", text: error.message, action: "Save mine", danger: true };
      return (await confirmAction(question)) && send("PUT", path, body);
    }
  }

  /** Points a fault at its field, and unfolds what hides that. @param {unknown} error */
  #placed(error) {
    if (!(error instanceof Problem && error.field)) return error;
    error.field = error.field.replace(/\.(gives|prints|raises)$/, ".expected").replace(/\.input\[\d+\]$/, ".input");
    const input = this.#form.elements.namedItem(error.field);
    if (input instanceof HTMLElement) input.closest("details")?.setAttribute("open", "");
    return error;
  }

  /** Replaces all that an earlier check found. @param {Finding[]} summary */
  #report(summary) {
    for (const line of this.#form.querySelectorAll("[data-part=finding]")) line.textContent = "";
    this.#parts.report.replaceChildren(...summary.map((finding) => showFinding(textElement("p", "", "finding"), finding)));
  }
}
