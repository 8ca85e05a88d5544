/** Attachments as chips, each of which opens to show what is sent. A stored question's come from the server. */
import { fromTemplate, textElement } from "../dom.js";
import { isPicture, isSource, split } from "./message.js";
import { addressOf } from "./pictures.js";

/**
 * @typedef {import("./message.js").Attached} Attached
 * @typedef {{unit: string, first: number, last: number, count: number}} Portion
 * @typedef {{first: number, last: number}} Range
 *
 * @typedef {object} Reading what is known of a file that was read in this page
 * @property {string[]} warnings
 * @property {Portion | null} portion
 * @property {(range: Range) => void} onChoose
 */

/** @param {string} id @param {string} alt */
const imageOf = (id, alt) => Object.assign(document.createElement("img"), { src: addressOf(id), alt });

/** @param {Record<string, any>} chip @param {Attached} one */
function fill(chip, one) {
  chip.name.textContent = one.name;
  chip.detail.textContent = one.detail;
  // The workspace borrows these.
  if (isSource(one)) chip.chip.dataset.source = one.name;
  if (isPicture(one)) {
    const thumbnail = imageOf(one.content, "");
    thumbnail.addEventListener("error", () => {
      thumbnail.remove();
      chip.detail.textContent = "No longer at hand. Attach it again.";
    });
    chip.name.before(thumbnail);
    chip.body.append(imageOf(one.content, one.name));
  } else {
    chip.body.append(Object.assign(textElement("pre", one.content, "attachment-text"), { tabIndex: 0, dir: "auto" }));
  }
}

/** Of a message that is on its way. @param {Attached[]} attached */
export function sentChips(attached) {
  const list = textElement("div", "", "attachments");
  for (const one of attached) {
    const chip = fromTemplate("chip-template");
    fill(chip, one);
    list.append(chip.chip);
  }
  return list;
}

/** @param {Portion} portion @param {(range: Range) => void} onChoose */
function rangeChooser({ unit, first, last, count }, onChoose) {
  const parts = fromTemplate("range-template");
  parts.unit.textContent = `Send ${unit}s`;
  Object.assign(parts.first, { value: first, max: count, ariaLabel: `First ${unit}` });
  Object.assign(parts.last, { value: last, max: count, ariaLabel: `Last ${unit}` });
  const choose = () => {
    if (!parts.first.reportValidity() || !parts.last.reportValidity()) return;
    const [from, to] = [parts.first.valueAsNumber, parts.last.valueAsNumber];
    // A start beyond the old end means "from here on".
    onChoose({ first: from, last: to < from ? count : to });
  };
  parts.choose.addEventListener("click", choose);
  parts.root.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.key !== "Enter") return;
    // It would send the message.
    event.preventDefault();
    choose();
  });
  return parts.root;
}

/** The attachments of a message that is being written. */
export class Tray {
  /** @type {Map<string, {one: Attached, root: HTMLElement}>} */
  #chips = new Map();
  /** By an attachment's text, so that one which comes back unanswered is as it was. @type {Map<string, Reading>} */
  #readings = new Map();
  #list;
  #onChange;
  /** How many files are being read. */
  pending = 0;

  /** @param {HTMLElement} list @param {() => void} onChange after the learner's own changes */
  constructor(list, onChange) {
    this.#list = list;
    this.#onChange = onChange;
  }

  get attached() {
    return [...this.#chips.values()].map(({ one }) => one);
  }

  /** @param {Attached[]} attached */
  show(attached) {
    const before = this.#chips;
    this.#chips = new Map(attached.map((one) => [one.text, before.get(one.text) ?? { one, root: this.#chip(one) }]));
    for (const [text, { root }] of before) if (!this.#chips.has(text)) root.remove();
    this.#list.prepend(...[...this.#chips.values()].map(({ root }) => root));
  }

  /** @param {string} text from the server @param {Reading} reading @param {string} [replaced] the text of another */
  add(text, reading, replaced) {
    const [one] = split(text).attached;
    const attached = this.attached;
    const at = attached.findIndex((other) => other.text === replaced);
    if (replaced && at < 0) return;
    this.#readings.set(text, reading);
    attached.splice(replaced ? at : attached.length, 1, one);
    this.show(attached);
    const summary = replaced && this.#chips.get(text)?.root.querySelector("summary");
    if (summary) {
      summary.closest("details")?.toggleAttribute("open", true);
      summary.focus();
    }
    this.#onChange();
  }

  /** Show that a file is being read. @param {string} name @param {() => void} onCancel @returns {() => void} ends it */
  wait(name, onCancel) {
    const chip = fromTemplate("pending-chip-template");
    chip.name.textContent = name;
    chip.progress.ariaLabel = `Reading ${name}`;
    chip.remove.ariaLabel = `Remove ${name}`;
    const end = () => {
      if (!chip.root.isConnected) return;
      chip.root.remove();
      this.pending -= 1;
      this.#onChange();
    };
    chip.remove.addEventListener("click", () => {
      onCancel();
      end();
      this.#focusBox();
    });
    this.#list.append(chip.root);
    this.pending += 1;
    this.#onChange();
    return end;
  }

  #focusBox() {
    this.#list.closest("form")?.querySelector("textarea")?.focus();
  }

  /** @param {Attached} one @returns {HTMLElement} */
  #chip(one) {
    const chip = fromTemplate("chip-template");
    const { warnings = [], portion, onChoose } = this.#readings.get(one.text) ?? {};
    // Half of a program that fits is seldom wanted, and could not be run.
    const isChoice = portion && portion.count > 1 && (portion.unit !== "line" || one.label === "document");
    if (isChoice && onChoose) chip.body.append(rangeChooser(portion, onChoose));
    fill(chip, one);
    chip.warning.textContent = warnings.join(" ");
    chip.warning.hidden = !warnings.length;
    chip.remove.ariaLabel = `Remove ${one.name}`;
    chip.remove.addEventListener("click", () => {
      this.show(this.attached.filter(({ text }) => text !== one.text));
      this.#onChange();
      this.#focusBox();
    });
    return chip.root;
  }
}
