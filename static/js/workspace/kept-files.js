/** Keeps a project in the learner's own web storage, which every tab shares and signing out clears. */
import { currentLearner, learnerStore } from "../identity.js";
import { onSignal } from "../signals.js";

/** @typedef {import("./project.js").File} File */

// A browser gives a site about five million, and unsent messages need room too.
const MOST_KEPT_CHARS = 2_000_000;

export class KeptFiles {
  /** The names of the files that a reload would lose. @type {string[]} */
  unkept = [];
  /** What storage holds, as far as this tab knows. @type {Map<string, File>} */
  #stored = new Map();
  #isPaused = false;
  #isLoading = false;
  #project;
  #key;

  /** @param {import("./project.js").Project} project @param {string} key tells it from other projects */
  constructor(project, key) {
    this.#project = project;
    this.#key = key;
    project.onChange(() => this.#save());
    onSignal("learner", () => this.#load());
    addEventListener("storage", (event) => event.key?.includes(`.${key}.`) && this.#load());
    this.#load();
  }

  /** For an incognito conversation. What changes from now on is lost at `resume`. */
  pause() {
    this.#isPaused = true;
  }

  resume() {
    this.#isPaused = false;
    this.unkept = [];
    this.#stored = new Map(this.#project.files.map((file) => [file.name, file]));
    this.#load();
  }

  get #isIdle() {
    return this.#isPaused || currentLearner() === undefined;
  }

  /** @param {string} name */
  #keyOf(name) {
    return `${this.#key}.file.${name}`;
  }

  #load() {
    if (this.#isIdle) return;
    const index = learnerStore.get(`${this.#key}.index`);
    const unsaved = this.#project.files.filter((file) => file.text && this.#stored.get(file.name) !== file);
    /** @type {File[]} */
    const found = (index?.names ?? []).flatMap((/** @type {string} */ name) => learnerStore.get(this.#keyOf(name)) ?? []);
    this.#stored = new Map(found.map((file) => [file.name, file]));
    const files = new Map([...found, ...unsaved].map((file) => [file.name, file]));
    // Writing back what was just read could undo what another tab has written since.
    this.#isLoading = !unsaved.length;
    this.#project.reset([...files.values()], this.#project.openFile?.name ?? index?.open ?? "");
    this.#isLoading = false;
  }

  #save() {
    if (this.#isIdle || this.#isLoading) return;
    const { files, openFile } = this.#project;
    for (const name of this.#stored.keys()) if (!this.#project.find(name)) this.#store(name, null);
    let room = MOST_KEPT_CHARS;
    for (const file of files.toSorted((one, other) => one.text.length - other.text.length)) {
      room -= file.text.length;
      if (this.#stored.get(file.name) !== file) this.#store(file.name, room < 0 ? null : file);
    }
    const names = files.map(({ name }) => name);
    this.unkept = names.filter((name) => !this.#stored.has(name));
    learnerStore.set(`${this.#key}.index`, { names, open: openFile?.name });
  }

  /** @param {string} name @param {File | null} file */
  #store(name, file) {
    if (file || this.#stored.has(name)) learnerStore.set(this.#keyOf(name), file);
    // Storage that is full or blocked fails without a word.
    if (file && learnerStore.get(this.#keyOf(name))?.text === file.text) this.#stored.set(name, file);
    else this.#stored.delete(name);
  }
}
