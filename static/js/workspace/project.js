/** The files of a workspace, and which one is open. It knows nothing of the page. */

/** @typedef {import("../runner/program.js").File & {isBorrowed?: boolean}} File a borrowed one is the chat's, unedited */

export const MOST_FILES = 20;
export const MOST_BYTES = 5_000_000;
const MOST_NAME_CHARS = 80;
const PART_OF_NAME = /^[\p{L}\p{N}_](?:[\p{L}\p{M}\p{N}_ .,()+-]*[\p{L}\p{M}\p{N}_)])?$/u;

/** Its message is for the learner. */
export class Refusal extends Error {}

/** @param {File} file */
export const bytesIn = ({ text, isBinary }) => (isBinary ? atob(text).length : new Blob([text]).size);

/** @param {string} name */
export const tooLarge = (name) => new Refusal(`${name} is larger than ${MOST_BYTES / 1e6} MB.`);

export class Project {
  /** A file is replaced and never altered, so a run keeps the files that it began with. @type {File[]} */
  files = [];
  #openName = "";
  /** @type {(() => void)[]} */
  #listeners = [];

  /** @returns {File | undefined} nothing only if there are no files */
  get openFile() {
    return this.find(this.#openName) ?? this.files[0];
  }

  /** @param {() => void} listener */
  onChange(listener) {
    this.#listeners.push(listener);
  }

  /** @param {string} name */
  find(name) {
    return this.files.find((file) => file.name === name);
  }

  /** @param {string} name */
  open(name) {
    this.reset(this.files, name);
  }

  /** @param {File[]} files @param {string} [openName] */
  reset(files, openName = this.#openName) {
    this.files = files;
    this.#openName = openName;
    for (const listener of this.#listeners) listener();
  }

  /** Adds a file, or replaces the one of its name. @param {File} file @throws {Refusal} */
  put(file) {
    if (bytesIn(file) > MOST_BYTES) throw tooLarge(file.name);
    if (this.find(file.name)) return this.#replace(file.name, file);
    this.#checkName(file.name, this.files);
    if (this.files.length >= MOST_FILES) {
      throw new Refusal(`There is no room for ${file.name}: the workspace holds ${MOST_FILES} files. Delete one first.`);
    }
    this.reset([...this.files, file]);
  }

  /** What the learner types is never refused. @param {string} name @param {string} text */
  edit(name, text) {
    this.#replace(name, { name, text });
  }

  /** @param {File} file @param {string} name @throws {Refusal} */
  rename(file, name) {
    this.#checkName(name, this.files.filter((other) => other.name !== file.name));
    if (this.openFile?.name === file.name) this.#openName = name;
    this.#replace(file.name, { ...file, name, isBorrowed: false });
  }

  /** @param {string} name */
  remove(name) {
    this.reset(this.files.filter((file) => file.name !== name));
  }

  /** This name, or else `main_2.py` and so on: the first under which nothing of the learner's is lost. @param {File} file */
  freeNameFor({ name, text }) {
    for (let count = 1; ; count++) {
      const tried = count === 1 ? name : name.replace(/(\.\w+)?$/, `_${count}$1`);
      const holder = this.find(tried);
      if (!holder || holder.isBorrowed || ["", text.trim()].includes(holder.text.trim())) return tried;
    }
  }

  /** @param {string} name @param {File} file */
  #replace(name, file) {
    this.reset(this.files.map((old) => (old.name === name ? file : old)));
  }

  /** @param {string} name @param {File[]} others */
  #checkName(name, others) {
    if (name.length > MOST_NAME_CHARS) throw new Refusal(`A file's name has at most ${MOST_NAME_CHARS} characters.`);
    if (!name.split("/").every((part) => PART_OF_NAME.test(part))) {
      throw new Refusal(`“${name}” cannot be a file's name. Use letters, digits, dots, - and _, as in storage.py.`);
    }
    const clash = others.find((other) => `${other.name}/`.startsWith(`${name}/`) || name.startsWith(`${other.name}/`));
    if (clash) throw new Refusal(`There is already a file called ${clash.name}.`);
  }
}
