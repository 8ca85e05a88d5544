/** What a program printed, shown as text and never as markup. */
import { textElement } from "../dom.js";

export class Output {
  #screen;
  #frame = 0;

  /** @param {HTMLElement} screen */
  constructor(screen) {
    this.#screen = screen;
  }

  clear() {
    this.#screen.replaceChildren();
  }

  /** @param {import("./run.js").Stream} stream @param {string} text */
  add(stream, text) {
    const last = this.#screen.lastElementChild;
    if (last?.getAttribute("data-stream") === stream) last.firstChild.appendData(text);
    else if (text) this.#screen.appendChild(textElement("span", text)).dataset.stream = stream;
    this.showEnd();
  }

  /** Once a frame: measuring after each of thousands of lines would freeze the page. */
  showEnd() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#screen.scrollTop = this.#screen.scrollHeight;
    });
  }
}
