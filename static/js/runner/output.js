/** What a program printed, shown as text and never as markup. */
import { textElement } from "../dom.js";

export class Output {
  #screen;
  #frame = 0;
  /** After a carriage return, the next text takes the place of its line. */
  #overwrites = false;

  /** @param {HTMLElement} screen */
  constructor(screen) {
    this.#screen = screen;
  }

  /** @param {import("./run.js").Piece[]} pieces in the place of what is shown */
  show(pieces) {
    this.#screen.replaceChildren();
    this.#overwrites = false;
    for (const piece of pieces) this.add(piece);
  }

  /** @param {import("./run.js").Piece} piece */
  add(piece) {
    if ("png" in piece) {
      const picture = Object.assign(new Image(), { alt: "A plot", src: `data:image/png;base64,${piece.png}` });
      picture.addEventListener("load", () => this.showEnd());
      this.#screen.append(picture);
      return;
    }
    for (const text of piece.text.split(/(\r)/).filter(Boolean)) {
      if (this.#overwrites && !/^[\r\n]/.test(text)) this.#eraseLine();
      this.#overwrites = text === "\r";
      if (!this.#overwrites) this.#print(text, piece.stream, piece.style ?? "");
    }
    this.showEnd();
  }

  /** @param {string} text @param {import("./run.js").Stream} stream @param {string} style */
  #print(text, stream, style) {
    const last = this.#screen.lastElementChild;
    if (last?.dataset.stream === stream && last.dataset.style === style) last.firstChild.appendData(text);
    else Object.assign(this.#screen.appendChild(textElement("span", text)).dataset, { stream, style });
  }

  #eraseLine() {
    for (let text; (text = this.#screen.lastElementChild?.firstChild); text.parentNode.remove()) {
      const kept = text.data.lastIndexOf("\n") + 1;
      if (kept) return text.deleteData(kept, text.length);
    }
  }

  /** Once a frame: measuring after each of thousands of lines would freeze the page. */
  showEnd() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#screen.scrollTop = this.#screen.scrollHeight;
    });
  }
}
