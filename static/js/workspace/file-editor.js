/** Edits a project's open file: in a text area at first, and in CodeMirror once that has loaded, if it does. */
import { partsOf } from "../dom.js";
import { Editor } from "../runner/editor.js";
import { bytesIn } from "./project.js";

/**
 * @typedef {object} Surface
 * @property {(name: string, text: string) => void} show
 * @property {(line: number | null) => void} mark
 * @property {() => void} focus
 * @property {() => void} forget drops what Undo could bring back
 */

const PICTURE = /\.(png|jpe?g|gif|webp)$/i;

/** @param {Record<string, any>} parts @param {(text: string) => void} onEdit @returns {Surface} */
function plainSurface({ code, numbers }, onEdit) {
  const editor = new Editor(code, numbers);
  code.addEventListener("input", () => onEdit(editor.code));
  return {
    show(_name, text) {
      if (editor.code !== text || !text) editor.code = text;
    },
    mark(line) {
      const place = line ? `0 calc(var(--space-3) + ${line - 1}lh)` : "";
      code.toggleAttribute("data-marked", Boolean(line));
      code.style.backgroundPosition = place;
      if (line) code.scrollTop = (line - 3) * Number.parseFloat(getComputedStyle(code).lineHeight);
    },
    focus: () => code.focus(),
    forget: () => {},
  };
}

export class FileEditor {
  /** @type {Surface} */
  #surface;
  /** @type {number | null} */
  #line = null;
  #root;
  #parts;
  #project;

  /** @param {HTMLElement} root @param {import("./project.js").Project} project */
  constructor(root, project) {
    this.#root = root;
    this.#parts = partsOf(root);
    this.#project = project;
    this.#surface = plainSurface(this.#parts, (text) => this.#edited(text));
    project.onChange(() => this.#show());
    this.#show();
  }

  /** Fetches CodeMirror, the first time that it is called. */
  async improve() {
    const { dataset } = this.#root;
    if (dataset.editor) return;
    dataset.editor = "loading";
    const library = await import("./code-mirror.js").catch(() => null);
    dataset.editor = library ? "rich" : "plain";
    if (!library) return;
    const { code, plain, rich } = this.#parts;
    const hadFocus = document.activeElement === code;
    const surface = new library.CodeMirror(rich, dataset.styleNonce ?? "", (text) => this.#edited(text));
    this.#surface = surface;
    this.#show();
    surface.select(code.selectionStart, code.selectionEnd);
    surface.mark(this.#line);
    plain.remove();
    if (hadFocus) surface.focus();
  }

  /** Points at a line of the open file. @param {number | null} line */
  mark(line) {
    this.#line = line;
    this.#surface.mark(line);
  }

  focus() {
    this.#surface.focus();
  }

  forget() {
    this.#surface.forget();
    this.#show();
  }

  /** @param {string} text */
  #edited(text) {
    const file = this.#project.openFile;
    if (file) this.#project.edit(file.name, text);
  }

  #show() {
    const file = this.#project.openFile ?? { name: "", text: "" };
    const { about, picture } = this.#parts;
    this.#root.toggleAttribute("data-binary", Boolean(file.isBinary));
    this.#surface.show(file.name, file.isBinary ? "" : file.text);
    about.textContent = file.isBinary ? `${bytesIn(file).toLocaleString("en")} bytes that are not text. A program can open it by its name.` : "";
    picture.hidden = !(file.isBinary && PICTURE.test(file.name));
    // Browsers tell the kind of picture from its bytes.
    if (picture.hidden) picture.removeAttribute("src");
    else picture.src = `data:image/png;base64,${file.text}`;
  }
}
