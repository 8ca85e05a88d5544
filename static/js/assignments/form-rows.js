/** Rows of a form that can be added and removed. Their fields are named as the server names a fault: `tests[2].call`. */
import { fromTemplate } from "../dom.js";

/** @typedef {Record<string, any>} Row its parts, and its `root` */

export class FormRows {
  /** @type {Row[]} */
  rows = [];
  #list;
  #adder;
  #kind;

  /**
   * @param {HTMLElement} list @param {HTMLElement} adder
   * @param {{name: string, noun: string, prepare?: (row: Row) => void}} kind `noun` also names its template
   */
  constructor(list, adder, kind) {
    this.#list = list;
    this.#adder = adder;
    this.#kind = kind;
    adder.addEventListener("click", () => this.add().root.querySelector(".input").focus());
  }

  /** @param {Record<string, string>} [values] by part */
  add(values = {}) {
    const row = fromTemplate(`${this.#kind.noun.toLowerCase()}-template`);
    for (const [part, value] of Object.entries(values)) row[part].value = value;
    row.remove.addEventListener("click", () => {
      this.drop([row]);
      this.#adder.focus();
      this.#list.dispatchEvent(new Event("input", { bubbles: true }));
    });
    this.#kind.prepare?.(row);
    this.#list.append(row.root);
    this.#number(row, this.rows.push(row) - 1);
    return row;
  }

  /** @param {Row[]} gone */
  drop(gone) {
    for (const row of gone) row.root.remove();
    this.rows = this.rows.filter((row) => !gone.includes(row));
    for (const [index, row] of this.rows.entries()) this.#number(row, index);
  }

  /** @returns {Row[]} those in which nothing is typed */
  get blank() {
    return this.rows.filter(({ root }) => [...root.querySelectorAll("input, textarea")].every(({ value }) => !value.trim()));
  }

  /** @param {Row} row @param {number} index */
  #number(row, index) {
    const { name, noun } = this.#kind;
    row.heading.textContent = `${noun} ${index + 1}`;
    row.remove.ariaLabel = `Remove ${noun.toLowerCase()} ${index + 1}`;
    for (const field of row.root.querySelectorAll(".field")) {
      const [label, input, fault] = ["label", ".input", ".fault"].map((selector) => field.querySelector(selector));
      input.name = `${name}[${index}].${input.dataset.part}`;
      input.id = label.htmlFor = `${name}-${index}-${input.dataset.part}`;
      input.ariaLabel = `${row.heading.textContent}: ${label.textContent}`;
      if (!fault) continue;
      fault.id = `${input.id}-fault`;
      input.setAttribute("aria-describedby", fault.id);
    }
  }
}
