/** Lines of code to put in order: by dragging, by two buttons, or by the keyboard. */
import { announce } from "../announcer.js";
import { fromTemplate, partsOf } from "../dom.js";

export class Lines {
  /** @type {HTMLElement | undefined} */
  #chosen;
  /** @type {HTMLElement} */
  #list;
  #onMove;

  /** @param {HTMLElement} root @param {() => void} onMove */
  constructor(root, onMove) {
    const { lines, up, down } = partsOf(root);
    this.#list = lines;
    this.#onMove = onMove;
    up.addEventListener("click", () => this.#nudge(-1));
    down.addEventListener("click", () => this.#nudge(1));
    this.#list.addEventListener("keydown", (event) => this.#press(event));
  }

  get text() {
    return this.#rows.map((row) => row.dataset.line).join("\n");
  }

  set text(text) {
    const rows = text.split("\n").map((line) => {
      const { root, text: code } = fromTemplate("order-line-template");
      const indent = line.replaceAll("\t", "    ").search(/\S|$/);
      code.textContent = line.trim();
      root.dataset.line = line;
      root.style.setProperty("--indent", `${indent}ch`);
      root.ariaLabel = indent ? `${line.trim()}, indented by ${indent}` : line;
      root.addEventListener("focus", () => this.#choose(root));
      root.addEventListener("pointerdown", (/** @type {PointerEvent} */ event) => this.#drag(root, event));
      return root;
    });
    this.#list.replaceChildren(...rows);
    this.#choose(rows[0]);
  }

  /** @param {number | null} line counted from 1 */
  mark(line) {
    for (const [index, row] of this.#rows.entries()) row.classList.toggle("marked-line", index + 1 === line);
  }

  get #rows() {
    return /** @type {HTMLElement[]} */ ([...this.#list.children]);
  }

  get #place() {
    return this.#chosen ? this.#rows.indexOf(this.#chosen) : 0;
  }

  /** @param {HTMLElement} chosen */
  #choose(chosen) {
    this.#chosen = chosen;
    for (const row of this.#rows) Object.assign(row, { ariaSelected: String(row === chosen), tabIndex: row === chosen ? 0 : -1 });
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const by = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!by) return;
    event.preventDefault();
    if (event.altKey || event.shiftKey) this.#nudge(by);
    else this.#rows[this.#place + by]?.focus();
  }

  /** @param {number} by */
  #nudge(by) {
    this.#moveTo(this.#place + by);
    this.#announce();
  }

  /** It is the other lines that move: one that left the list would lose the focus and the pointer. @param {number} place */
  #moveTo(place) {
    const [rows, from] = [this.#rows, this.#place];
    if (place === from || !rows[place]) return;
    if (place < from) rows[from].after(...rows.slice(place, from));
    else rows[from].before(...rows.slice(from + 1, place + 1));
    this.#onMove();
  }

  #announce() {
    announce(`${this.#chosen?.dataset.line?.trim()} is line ${this.#place + 1} of ${this.#rows.length}.`);
  }

  /** A finger drags only by the grip, and scrolls the page anywhere else. @param {HTMLElement} row @param {PointerEvent} start */
  #drag(row, start) {
    const isOnGrip = start.target instanceof Element && start.target.closest(".order-grip");
    if (start.button || !start.isPrimary || (start.pointerType === "touch" && !isOnGrip)) return;
    const heldAt = start.clientY - row.getBoundingClientRect().top;
    const dragging = new AbortController();
    const follow = (/** @type {PointerEvent} */ { clientY }) => {
      const { top: listTop, height } = this.#list.getBoundingClientRect();
      const top = Math.max(0, Math.min(height - row.offsetHeight, clientY - heldAt - listTop));
      // Where each other line's middle would be without this one, so that lines of unequal height do not flicker.
      const middles = this.#rows.flatMap((other, index) =>
        other === row ? [] : other.offsetTop + other.offsetHeight / 2 - (index > this.#place ? row.offsetHeight : 0),
      );
      this.#moveTo(middles.filter((middle) => middle < top).length);
      row.style.translate = `0 ${top - row.offsetTop}px`;
    };
    const drop = () => {
      dragging.abort();
      row.style.translate = "";
      row.classList.remove("dragged");
      this.#announce();
    };
    row.focus({ preventScroll: true });
    row.classList.add("dragged");
    row.setPointerCapture(start.pointerId);
    row.addEventListener("pointermove", follow, { signal: dragging.signal });
    for (const type of ["pointerup", "pointercancel"]) row.addEventListener(type, drop, { signal: dragging.signal });
  }
}
