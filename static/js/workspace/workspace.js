/** The workspace beside the chat, which the page calls the scratchpad. It wires a project to its views. */
import { announce } from "../announcer.js";
import { byId, partsOf } from "../dom.js";
import { identified } from "../identity.js";
import { languageOf, MAIN_FILES, runnable } from "../runner/languages.js";
import { messageFor, messageForStep } from "../runner/report.js";
import { onSignal } from "../signals.js";
import { Bench } from "./bench.js";
import { fileOf, filesToBorrow } from "./chat-files.js";
import { FileBar } from "./file-bar.js";
import { FileEditor } from "./file-editor.js";
import { KeptFiles } from "./kept-files.js";
import { Pane } from "./pane.js";
import { Project, Refusal } from "./project.js";

/**
 * @typedef {import("../runner/languages.js").Language} Language
 * @typedef {import("./project.js").File} File
 * @typedef {object} Chat
 * @property {number} maxChars
 * @property {() => string} language the one that the learner is asking about
 * @property {(message: string, language: string) => void} onSend
 */

const opener = byId("open-scratchpad");

export class Workspace {
  project = new Project();
  /** @type {HTMLElement} */
  #root = byId("scratchpad");
  #parts = partsOf(this.#root);
  #kept = new KeptFiles(this.project, "workspace");
  #editor = new FileEditor(this.#parts.editor, this.project);
  #bench = new Bench(this.#root, {
    run: (isStepped) => this.run({ isStepped }),
    isCurrent: ({ program }) => program.files.every(({ name, text }) => !languageOf(name) || this.project.find(name)?.text === text),
    point: (name, line) => {
      if (name && name !== this.project.openFile?.name) this.project.open(name);
      this.#editor.mark(line);
    },
  });
  /** @type {Pane} */
  #pane = new Pane(this.#root, () => this.#bench.run?.stop());
  /** The source file that was open last, which is what Run starts. */
  #entry = "";
  #notice = "";
  #chat;

  /** @param {Chat} chat */
  constructor(chat) {
    const parts = this.#parts;
    this.#chat = chat;
    new FileBar(this.#root, this.project, (notice) => this.#tell(notice), () => this.#editor.focus());
    this.project.onChange(() => this.#changed());
    opener.setAttribute("aria-controls", this.#root.id);
    opener.addEventListener("click", () => identified.then(() => this.open()).then(() => this.#editor.focus()));
    parts.close.addEventListener("click", () => {
      this.close();
      opener.focus();
    });
    parts.language.addEventListener("change", () => this.#switchTo(parts.language.value));
    parts.send.addEventListener("click", () => this.#send(messageFor));
    parts.ask.addEventListener("click", () => this.#send((run, most) => messageForStep(run, this.#bench.stepIndex, most)));
    onSignal("run", ({ language, block }) => this.#runBlock(language, block));
    this.#followConversations();
    identified.then(() => this.#pane.wasShown && this.open());
  }

  open() {
    this.#pane.show();
    this.#editor.improve();
    const isBlank = this.project.files.length <= 1 && !this.project.openFile?.text;
    if (isBlank) this.#switchTo(runnable(this.#chat.language()) ?? "python");
    else this.#changed();
  }

  close() {
    this.#pane.hide();
  }

  /** Runs the source file that was open last. @param {{isStepped?: boolean, block?: Element}} [how] */
  async run({ isStepped = false, block } = {}) {
    const { project } = this;
    this.#bench.clear();
    const entry = this.#entry;
    if (!project.find(entry)?.text.trim()) return this.#editor.focus();
    const { wanted, overruled } = filesToBorrow(project, entry, block);
    const own = block ? overruled.map((name) => `It uses your own ${name}, which differs from the one in the chat.`) : [];
    this.#tell([...this.#putAll(wanted, (name) => `${name} was taken from the chat.`), ...own].join(" "));
    const { files } = project;
    const run = await this.#bench.start({ entry, files, isStepped });
    if (!run?.saved.size || isStepped) return;
    // A program may replace neither code nor what the learner changed while it ran.
    const isUnchanged = (/** @type {string} */ name) => project.find(name)?.text === files.find((file) => file.name === name)?.text;
    const notices = [...run.saved.values()].flatMap((file) => {
      if (languageOf(file.name)) return `${file.name} was not kept: a program cannot write code here.`;
      if (!isUnchanged(file.name)) return `What it wrote to ${file.name} was not kept: you changed that file meanwhile.`;
      return this.#putAll([file], (name) => `It wrote ${name}.`);
    });
    this.#tell(notices.join(" "));
  }

  /** @param {Language} language @param {Element} block */
  #runBlock(language, block) {
    this.#bench.clear();
    const found = fileOf(block);
    const file = { ...found, name: languageOf(found.name) === language ? found.name : MAIN_FILES[language] };
    const name = this.project.freeNameFor(file);
    const held = this.project.find(name);
    // A file of the learner's that says the same stays theirs.
    const refusals = held?.text.trim() === file.text.trim() ? [] : this.#putAll([{ ...file, name }]);
    this.project.open(name);
    this.open();
    this.#parts.run.focus();
    if (refusals.length) this.#tell(refusals.join(" "));
    else this.run({ block });
  }

  /** @param {File[]} files @param {(name: string) => string} [done] @returns {string[]} what to tell of each */
  #putAll(files, done) {
    return files.flatMap((file) => {
      try {
        this.project.put(file);
        return done?.(file.name) ?? [];
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return error.message;
      }
    });
  }

  /** Opens a file in this language, or makes one. @param {Language} language */
  #switchTo(language) {
    const { project } = this;
    const main = MAIN_FILES[language];
    const name = (project.find(main) ?? project.files.find((file) => languageOf(file.name) === language))?.name ?? main;
    const isUnused = (/** @type {File} */ file) => !file.text && file.name !== name && Object.values(MAIN_FILES).includes(file.name);
    if (!project.find(name)) this.#tell(this.#putAll([{ name, text: "" }]).join(" "));
    project.reset(project.files.filter((file) => !isUnused(file)), name);
  }

  #followConversations() {
    let wasIncognito = false;
    onSignal("opened", ({ incognito }) => {
      if (incognito) this.#kept.pause();
      if (wasIncognito && !incognito) {
        this.#bench.clear();
        this.#tell("");
        this.#kept.resume();
        this.#editor.forget();
      }
      wasIncognito = incognito;
    });
  }

  #changed() {
    const { files, openFile } = this.project;
    if (!openFile) return this.#root.hidden || this.#switchTo(this.#parts.language.value);
    const { language, run, step } = this.#parts;
    const sources = [openFile, this.project.find(this.#entry), ...files].filter((file) => languageOf(file?.name ?? ""));
    this.#entry = sources[0]?.name ?? "";
    language.value = languageOf(this.#entry) ?? language.value;
    run.title = `Run ${this.#entry} (Ctrl+Enter)`;
    run.disabled = !this.#entry;
    step.hidden = languageOf(this.#entry) !== "python";
    this.#bench.noteChange();
    this.#tell(this.#notice);
  }

  /** @param {string} notice */
  #tell(notice) {
    const { unkept } = this.#kept;
    const warning = unkept.length ? `This browser has no room to keep ${unkept.join(", ")} after a reload.` : "";
    const text = `${notice} ${warning}`.trim();
    this.#notice = notice;
    if (this.#parts.notice.textContent === text) return;
    this.#parts.notice.textContent = text;
    if (text) announce(text);
  }

  /** The code that ran is sent, not what has been typed since: the output belongs to that. @param {typeof messageFor} write */
  #send(write) {
    const { run } = this.#bench;
    if (!run || byId("chat").hasAttribute("data-replying")) return this.#tell("The tutor is still replying. Send it when that ends.");
    this.#tell("");
    this.#pane.makeWayForChat();
    this.#chat.onSend(write(run, this.#chat.maxChars), run.language);
  }
}
