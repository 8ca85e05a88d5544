/** One question and its reply. Only HTML that the server rendered is ever parsed as HTML. */
import { announce } from "../announcer.js";
import { copyOnClick } from "../clipboard.js";
import { equipCodeBlocks, growCodeBlock } from "../code-blocks.js";
import { showDate } from "../dates.js";
import { fromTemplate, textElement } from "../dom.js";
import { countMemories, memoryItem } from "./memories.js";

const FOLD_FROM_LINES = 18;
const FOLD_FROM_CHARS = 1800;
const THINKING = "Thinking…";

export class ExchangeView {
  #parts = fromTemplate("exchange-template");
  /** @type {HTMLElement} */
  root = this.#parts.root;
  #thinking = THINKING;

  /** @param {import("../types.js").Exchange} exchange */
  static stored(exchange) {
    const view = new ExchangeView();
    view.#showQuestion(parse(exchange.question_html));
    view.#showStored(exchange);
    return view.root;
  }

  /** @param {string} message */
  static asked(message) {
    const view = new ExchangeView();
    view.root.setAttribute("aria-busy", "true");
    view.#showQuestion([textElement("p", message.trimEnd(), "as-typed")]);
    view.#showActivity("Sending…");
    return view;
  }

  constructor() {
    const { expand, question } = this.#parts;
    expand.addEventListener("click", () => this.#fold(!question.classList.contains("folded")));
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
    } else if (name === "delta") {
      this.#patchAnswer(data.keep, parse(data.blocks.join("")));
    } else if (name === "reset") {
      this.#patchAnswer(0, []);
    }
  }

  /** @param {any} done the stream's last event */
  finish(done) {
    this.#showStored({ ...done, answer: done.reply, answer_html: done.reply_html });
    this.root.removeAttribute("aria-busy");
    // Spoken once and whole: a live transcript would restart the screen reader at every word.
    const spoken = parse(done.reply_html).map((block) => block.textContent);
    announce(done.stopped ? "Stopped." : ["Meno replied:", ...spoken, ...done.notices].join(" "));
  }

  /** @param {import("../types.js").Exchange} exchange */
  #showStored({ answer, answer_html, created_at, noted, notices, recalled, stopped }) {
    const parts = this.#parts;
    this.#patchAnswer(0, parse(answer_html));
    this.#showActivity(stopped && !answer.trim() ? "Stopped before the tutor had written anything." : "");
    this.#showNotices([...notices, ...noted.map((note) => `Noted for next time: ${note.text}`)]);
    parts.recalled.hidden = !recalled.length || !answer.trim();
    parts["recalled-title"].textContent = `Drew on ${countMemories(recalled)}`;
    parts.memories.replaceChildren(...recalled.map(memoryItem));
    parts.footer.hidden = false;
    parts.stopped.hidden = !stopped;
    parts.copy.hidden = !answer.trim();
    copyOnClick(parts.copy, () => answer);
    showDate(parts.time, created_at);
  }

  /** @param {Element[]} blocks */
  #showQuestion(blocks) {
    const { expand, question } = this.#parts;
    question.replaceChildren(...blocks);
    for (const typed of question.querySelectorAll(".as-typed")) {
      // Indentation means code pasted without a fence, which needs its columns to line up.
      typed.classList.toggle("indented", /^( {2}|\t)/m.test(typed.textContent));
    }
    const text = question.textContent;
    expand.hidden = text.length < FOLD_FROM_CHARS && text.split("\n").length < FOLD_FROM_LINES;
    this.#fold(!expand.hidden);
    equipCodeBlocks(question);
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
