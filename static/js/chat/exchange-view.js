/** One question and its reply. Only HTML that the server rendered is ever parsed as HTML. */
import { announce } from "../announcer.js";
import { markAnswer, runMark } from "../checks/marks.js";
import { copyOnClick } from "../clipboard.js";
import { equipCodeBlocks, growCodeBlock } from "../code-blocks.js";
import { showDate } from "../dates.js";
import { fromTemplate, textElement } from "../dom.js";
import { sentChips } from "./chips.js";
import { showCitations } from "./citations.js";
import { showNotes } from "./exchange-notes.js";
import { offerFeedback } from "./feedback.js";
import { reminderNote, rungNote } from "./guidance.js";
import { countMemories, memoryItem } from "./memories.js";
import { split } from "./message.js";
import { offerCard } from "./offer.js";
import { addressOf } from "./pictures.js";
import { problemLine } from "./problem-line.js";
import { questionEditor } from "./question-editor.js";

/**
 * @typedef {object} Actions
 * @property {(exchange: ExchangeView, message: string) => void} onReplace
 * @property {(exchange: ExchangeView, message: string | null) => void} onEdit null when it is cancelled
 * @property {(id: string) => void} onForget
 * @property {() => void} onStuck
 */

const FOLD_FROM_LINES = 18;
const FOLD_FROM_CHARS = 1800;
const THINKING = "Thinking…";

export class ExchangeView {
  #parts = fromTemplate("exchange-template");
  /** @type {HTMLElement} */
  root = this.#parts.root;
  /** Null unless it is stored. @type {string | null} */
  id = null;
  answer = "";
  createdAt = "";
  /** @type {HTMLFormElement | null} */
  #editor = null;
  /** @type {import("../types.js").Recalled[]} */
  #recalled = [];
  #thinking = THINKING;
  #actions;

  /** @param {import("../types.js").Exchange} exchange @param {Actions} actions */
  static stored(exchange, actions) {
    const view = new ExchangeView(exchange.question, exchange, actions);
    view.#showQuestion(parse(exchange.question_html));
    view.#showFinished(exchange);
    return view;
  }

  /** @param {import("../types.js").Question} question @param {Actions} actions */
  static asked(question, actions) {
    const { message } = question;
    const view = new ExchangeView(message, question, actions);
    view.root.setAttribute("aria-busy", "true");
    const { words, attached } = split(message);
    const typed = words.trim() ? [textElement("p", words.trimEnd(), "as-typed")] : [];
    view.#showQuestion([...typed, ...(attached.length ? [sentChips(attached)] : [])]);
    view.#showActivity("Sending…");
    return view;
  }

  /**
   * @param {string} question
   * @param {Partial<import("../types.js").Choices> & {request_id: string | null}} sent
   * @param {Actions} actions
   */
  constructor(question, { agent_type, language, difficulty, request_id }, actions) {
    const parts = this.#parts;
    this.question = question;
    this.choices = { agent_type, language, difficulty };
    this.requestId = request_id;
    this.#actions = actions;
    parts.expand.addEventListener("click", () => this.#fold(!parts.question.classList.contains("folded")));
    parts.edit.addEventListener("click", () => this.edit(question));
    parts.regenerate.addEventListener("click", () => actions.onReplace(this, question));
    parts.forget.addEventListener("click", () => this.id && actions.onForget(this.id));
  }

  /** @param {string} name of a stream event @param {any} data */
  follow(name, data) {
    if (name === "start") {
      if (data.recalled.length) this.#thinking = `Thinking, with ${countMemories(data.recalled)} in mind…`;
      this.#showQuestion(parse(data.question_html));
      this.#showNotices(data.notices);
      this.#showActivity(this.#thinking);
      announce("The tutor is replying.");
    } else if (name === "waiting") {
      const others = data.ahead === 1 ? "1 other question" : `${data.ahead} other questions`;
      this.#showActivity(data.ahead ? `Waiting behind ${others}…` : this.#thinking);
      if (data.ahead) announce(this.#parts.activity.textContent);
    } else if (name === "reading") {
      const percent = data.share ? ` ${Math.round(data.share * 100)}%` : "";
      this.#showActivity(data.share < 1 ? `Reading…${percent}` : this.#thinking);
    } else if (name === "delta") {
      this.#patchAnswer(data.keep, parse(data.blocks.join("")));
    } else if (name === "reset") {
      this.#patchAnswer(0, []);
    }
  }

  /** @param {any} done the stream's last event */
  finish(done) {
    this.#showFinished({ ...done, answer: done.reply, answer_html: done.reply_html });
    this.root.removeAttribute("aria-busy");
    // Spoken once and whole: a live transcript would restart the screen reader at every word.
    const spoken = parse(done.reply_html).map((block) => block.textContent);
    announce(done.stopped ? "Stopped." : ["Meno replied:", ...spoken, ...done.notices].join(" "));
  }

  get answerElement() {
    return this.#parts.answer;
  }

  /** It is the last on screen, and is not being edited. */
  get isUntouched() {
    return this.root.isConnected && !this.root.nextElementSibling && !this.#editor;
  }

  /** @param {import("../checks/types.js").Run | "running"} run of the learner's code */
  showRun(run) {
    this.#parts.run.replaceChildren(runMark(run, "Your code"));
  }

  /** @param {(memory: import("../types.js").Recalled) => boolean} isDeleted */
  dropMemories(isDeleted) {
    if (!this.#recalled.some(isDeleted)) return;
    if (this.#parts.recalled.contains(document.activeElement)) this.root.focus({ preventScroll: true });
    this.#showRecalled(this.#recalled.filter((memory) => !isDeleted(memory)));
  }

  /** @param {import("../types.js").Exchange} exchange */
  #showFinished(exchange) {
    const { id, answer, answer_html, created_at, helpful, hint_level, notices, problem, recalled, reminder, stopped } = exchange;
    const parts = this.#parts;
    this.id = id;
    this.answer = answer;
    this.createdAt = created_at;
    this.#patchAnswer(0, parse(answer_html));
    markAnswer(parts.answer, exchange);
    if (exchange.run) this.showRun(exchange.run);
    this.#showActivity(stopped && !answer.trim() ? "Stopped before the tutor had written anything." : "");
    this.#showNotices(notices);
    this.#showRecalled(answer.trim() ? recalled : []);
    showCitations(parts, answer.trim() ? (exchange.cited ?? []) : []);
    if (reminder) parts.guidance.append(reminderNote(reminder));
    if (exchange.offer) parts.guidance.append(offerCard(exchange.offer));
    const isHint = hint_level && answer.trim() && !exchange.offer && problem?.outcome !== "solved";
    if (isHint) parts.guidance.append(rungNote(hint_level, this.#actions.onStuck));
    showNotes(parts, exchange, this.#actions.onForget);
    if (id) parts.footer.after(problemLine(id, problem ?? null));
    parts.footer.hidden = parts.edit.hidden = false;
    parts.stopped.hidden = !stopped;
    parts.copy.hidden = !answer.trim();
    copyOnClick(parts.copy, () => answer);
    parts.saved.hidden = parts.forget.hidden = !id;
    parts.unsaved.hidden = Boolean(id);
    // A stopped reply is never recalled, so a verdict on it would change nothing.
    parts.helpful.hidden = parts.unhelpful.hidden = !id || stopped;
    if (id) offerFeedback(parts.helpful, parts.unhelpful, id, helpful ?? null);
    showDate(parts.time, created_at);
  }

  /** @param {import("../types.js").Recalled[]} recalled */
  #showRecalled(recalled) {
    const parts = this.#parts;
    this.#recalled = recalled;
    parts.recalled.hidden = !recalled.length;
    parts["recalled-title"].textContent = `Drew on ${countMemories(recalled)}`;
    parts.memories.replaceChildren(
      ...recalled.map((memory) => memoryItem(memory, () => this.#actions.onForget(memory.id))),
    );
  }

  /** Open the question's editor, unless it is open. @param {string} wording */
  edit(wording) {
    if (this.#editor) return;
    const { asked, edit } = this.#parts;
    const editor = questionEditor(wording, {
      onInput: (message) => this.#actions.onEdit(this, message),
      onSend: (message) => this.#actions.onReplace(this, message),
      onCancel: () => {
        this.#actions.onEdit(this, null);
        this.#editor = null;
        editor.remove();
        asked.hidden = false;
        edit.focus();
      },
    });
    this.#editor = editor;
    asked.hidden = true;
    asked.after(editor);
    editor.querySelector("textarea")?.focus();
  }

  /** @param {Element[]} blocks */
  #showQuestion(blocks) {
    const { expand, files, question } = this.#parts;
    const chips = blocks.filter((block) => block.matches(".attachments"));
    for (const image of chips.flatMap((list) => [...list.querySelectorAll("[data-picture]")])) {
      image.src = addressOf(image.dataset.picture);
    }
    files.replaceChildren(...chips);
    question.replaceChildren(...blocks.filter((block) => !chips.includes(block)));
    for (const typed of question.querySelectorAll(".as-typed")) {
      // Indentation means code pasted without a fence, which needs its columns to line up.
      typed.classList.toggle("indented", /^( {2}|\t)/m.test(typed.textContent));
    }
    const text = question.textContent;
    expand.hidden = text.length < FOLD_FROM_CHARS && text.split("\n").length < FOLD_FROM_LINES;
    this.#fold(!expand.hidden);
    equipCodeBlocks(question.parentElement);
  }

  /** @param {boolean} folded */
  #fold(folded) {
    const { expand, question } = this.#parts;
    question.classList.toggle("folded", folded);
    expand.textContent = folded ? "Show all" : "Show less";
    expand.setAttribute("aria-expanded", String(!folded));
  }

  /**
   * Blocks that did not change stay in place, and with them the reader's selection.
   * @param {number} keep @param {Element[]} blocks
   */
  #patchAnswer(keep, blocks) {
    const { answer } = this.#parts;
    const replaced = [...answer.children].slice(keep);
    blocks.forEach((block, index) => {
      const shown = replaced[index];
      if (!shown) answer.append(block);
      else if (!shown.isEqualNode(block) && !growCodeBlock(shown, block)) shown.replaceWith(block);
    });
    for (const extra of replaced.slice(blocks.length)) extra.remove();
    equipCodeBlocks(answer);
    this.#showActivity(answer.hasChildNodes() ? "" : this.#thinking);
  }

  /** @param {string} text */
  #showActivity(text) {
    this.#parts.activity.textContent = text;
    this.#parts.activity.hidden = !text;
  }

  /** @param {string[]} notices */
  #showNotices(notices) {
    this.#parts.notices.replaceChildren(...notices.map((notice) => textElement("li", notice)));
    this.#parts.notices.hidden = !notices.length;
  }
}

/** @param {string} html from the server's renderer */
function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return [...template.content.children];
}
