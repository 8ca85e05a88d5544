/** A tab for each file, and the buttons that make, add, rename, download and delete files. */
import { confirmAction } from "../dialog.js";
import { partsOf, textElement } from "../dom.js";
import { languageOf } from "../runner/languages.js";
import { download, readFile } from "./disk.js";
import { Refusal } from "./project.js";

/** @typedef {import("./project.js").File} File */

export class FileBar {
  /** The file whose name is being typed, unless that is a new one. @type {string | undefined} */
  #renamed;
  #shown = "";
  #parts;
  #project;
  #tell;
  #onOpen;

  /**
   * @param {HTMLElement} root files may be dropped on it @param {import("./project.js").Project} project
   * @param {(notice: string) => void} tell @param {() => void} onOpen the learner wants to type in the open file
   */
  constructor(root, project, tell, onOpen) {
    const parts = partsOf(root);
    this.#parts = parts;
    this.#project = project;
    this.#tell = tell;
    this.#onOpen = onOpen;
    project.onChange(() => this.#show());
    this.#show();
    parts.create.addEventListener("click", () => this.#askName());
    parts.rename.addEventListener("click", () => this.#askName(project.openFile?.name));
    parts.cancel.addEventListener("click", () => this.#endNaming());
    parts.name.addEventListener("keydown", (/** @type {KeyboardEvent} */ { key }) => key === "Escape" && this.#endNaming());
    parts.naming.addEventListener("submit", (/** @type {Event} */ event) => {
      event.preventDefault();
      this.#takeName(parts.name.value.trim().normalize());
    });
    parts.download.addEventListener("click", () => project.openFile && download(project.openFile));
    parts.remove.addEventListener("click", () => project.openFile && this.#remove(project.openFile));
    parts.attach.addEventListener("click", () => parts.chooser.click());
    parts.chooser.addEventListener("change", () => {
      this.#add([...parts.chooser.files]);
      parts.chooser.value = "";
    });
    // Captured and stopped: the editor would paste a dropped file, and the chat would attach it.
    for (const type of /** @type {const} */ (["dragover", "drop"])) {
      root.addEventListener(type, (event) => this.#dragged(event), { capture: true });
    }
  }

  /** @param {DragEvent} event */
  #dragged(event) {
    if (!event.dataTransfer?.types.includes("Files")) return;
    event.preventDefault();
    event.stopPropagation();
    document.querySelector("[data-dropping]")?.removeAttribute("data-dropping");
    if (event.type === "drop") this.#add([...event.dataTransfer.files]);
  }

  #show() {
    const { files, openFile } = this.#project;
    const { tabs } = this.#parts;
    const names = JSON.stringify([openFile?.name, ...files.map(({ name }) => name)]);
    if (names === this.#shown) return;
    this.#shown = names;
    const hadFocus = tabs.contains(document.activeElement);
    tabs.replaceChildren();
    for (const { name } of files) {
      const tab = tabs.appendChild(textElement("button", name, "file-tab"));
      tab.addEventListener("click", () => this.#project.open(name));
      tab.ariaCurrent = String(name === openFile?.name);
    }
    const current = tabs.querySelector("[aria-current=true]");
    current?.scrollIntoView({ block: "nearest", inline: "nearest" });
    if (hadFocus) current?.focus();
  }

  /** @param {string} [renamed] */
  #askName(renamed) {
    const { naming, name } = this.#parts;
    this.#renamed = renamed;
    naming.hidden = false;
    name.value = renamed ?? "";
    name.select();
  }

  #endNaming() {
    this.#parts.naming.hidden = true;
    this.#tell("");
    this.#onOpen();
  }

  /** @param {string} typed */
  #takeName(typed) {
    const project = this.#project;
    const renamed = project.find(this.#renamed ?? "");
    const ending = languageOf(project.openFile?.name ?? "") === "javascript" ? ".js" : ".py";
    const name = !typed || typed.includes(".") ? typed : typed + ending;
    try {
      if (renamed?.isBinary && languageOf(name)) throw new Refusal(`${renamed.name} is not text, so it cannot be code.`);
      if (name && renamed) project.rename(renamed, name);
      else if (name && !project.find(name)) project.put({ name, text: "" });
      if (name) project.open(name);
      this.#endNaming();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#tell(error.message);
    }
  }

  /** @param {File} file */
  async #remove({ name, text }) {
    const question = { title: `Delete ${name}?`, text: "It is kept only in this browser.", action: "Delete", danger: true };
    if (!text.trim() || (await confirmAction(question))) this.#project.remove(name);
  }

  /** @param {globalThis.File[]} chosen */
  async #add(chosen) {
    const remarks = [];
    for (const one of chosen) {
      try {
        const { warnings = [], ...file } = await readFile(one);
        const text = "The workspace has another file of that name.";
        const isFree = this.#project.freeNameFor(file) === file.name;
        if (!isFree && !(await confirmAction({ title: `Replace ${file.name}?`, text, action: "Replace" }))) continue;
        this.#project.put(file);
        this.#project.open(file.name);
        remarks.push(...warnings.map((warning) => `${file.name}: ${warning}`));
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        remarks.push(error.message);
      }
    }
    this.#tell(remarks.join(" "));
  }
}
