/** Takes from the chosen files only what holds conversations, so that images and account details are never sent. */
import { Problem } from "../api.js";
import { entriesOf, memberFrom, STORED, unpacked, zipOf } from "./import-zip.js";

/** @typedef {import("./import-zip.js").Member} Member */
/** @typedef {"zip" | "chats" | "other" | null} Kind */
/** @typedef {{member: Member, kind: Kind}} Taken */

// The fields that api/meno/transfer/readers/formats.py knows a format by. The server decides; this only must not miss one.
const MARK = /"(?:(exchanges|question|data_files)"\s*:|(?:mapping|chat|history)"\s*:\s*\{|(?:chat_messages|messages)"\s*:\s*\[)/i;
const JSON_START = /^(?:ï»¿|ÿþ|þÿ)?\s*[[{]/;
const MARK_CHARS = 64;
// As on the server.
const MAX_ZIP_DEPTH = 4;
const MAX_TAKEN = 500;
// What all the zips inside a zip may unpack to.
const MAX_INNER_BYTES = 16 * 2 ** 30;
const AT_ONCE = 16;
// Enough of a member to see how it begins, so that no image is read whole.
const START_BYTES = 4096;

/** Without the zeros of UTF-16, any encoding shows its ASCII. @param {Uint8Array} bytes */
const asText = (bytes) => new TextDecoder("latin1").decode(bytes).replaceAll("\0", "");

/** @param {Pick<Member, "method" | "packed">} member @returns {Promise<string>} empty if its first bytes unpack to nothing */
async function startOf({ method, packed }) {
  const reader = unpacked({ method, packed: packed.slice(0, START_BYTES) }).getReader();
  // The slice ends in the middle, which the browser may report before it gives what it has.
  const { value } = await reader.read().catch(() => ({ value: undefined }));
  reader.cancel().catch(() => {});
  return value ? asText(value.subarray(0, START_BYTES)) : "";
}

/** @param {Pick<Member, "method" | "packed">} member @returns {Promise<Kind>} */
async function kindOf(member) {
  /** @param {string} start */
  const isOther = (start) => start.trim() !== "" && !start.startsWith("PK") && !JSON_START.test(start);
  if (isOther(await startOf(member))) return null;
  const reader = unpacked(member).getReader();
  try {
    for (let before = ""; ; ) {
      const { value } = await reader.read();
      if (!value) return null;
      const text = before + asText(value);
      if (!before && text.startsWith("PK\x03\x04")) return "zip";
      if (!before && isOther(text)) return null;
      const found = MARK.exec(text);
      if (found) return found[1] ? "other" : "chats";
      before = text.slice(-MARK_CHARS);
    }
  } finally {
    reader.cancel().catch(() => {});
  }
}

class Search {
  /** @type {Taken[]} */
  taken = [];
  /** Why members could not be looked into. @type {string[]} */
  faults = [];
  #done = 0;
  #total = 0;
  #innerBytes = 0;
  #onProgress;

  /** @param {(done: number, total: number) => void} onProgress */
  constructor(onProgress) {
    this.#onProgress = onProgress;
  }

  /** @param {Blob} zip @param {string} name @param {number} depth */
  async inZip(zip, name, depth) {
    const entries = await this.#unlessDamaged(name, () => entriesOf(zip));
    this.#total += entries?.length ?? 0;
    while (entries?.length) {
      const batch = entries.splice(0, AT_ONCE);
      for (const found of await Promise.all(batch.map((entry) => this.#look(entry)))) {
        if (found?.kind === "zip") await this.#inInnerZip(found.member, depth + 1);
        else if (found?.kind) this.taken.push(found);
      }
      this.#done += batch.length;
      this.#onProgress(this.#done, this.#total);
    }
  }

  /** @param {import("./import-zip.js").Entry} entry @returns {Promise<Taken | undefined>} */
  async #look({ name, isReadable, open }) {
    if (!isReadable) {
      this.faults.push(`${name} has a password, or is not packed with Deflate. Unpack the zip, and import the files in it.`);
      return undefined;
    }
    return this.#unlessDamaged(name, async () => {
      const member = await open();
      return { member, kind: await kindOf(member) };
    });
  }

  /** One that is packed must be unpacked first. The browser keeps a large blob on disk. @param {Member} member @param {number} depth */
  async #inInnerZip(member, depth) {
    const { name, method, packed, size } = member;
    if (depth > MAX_ZIP_DEPTH) return void this.faults.push(`${name} lies inside ${MAX_ZIP_DEPTH} zips, which is too deep to open.`);
    let read = 0;
    const counting = new TransformStream({
      transform: (piece, stream) => {
        read += piece.length;
        this.#innerBytes += piece.length;
        if (read > size || this.#innerBytes > MAX_INNER_BYTES) throw new RangeError("Too large");
        stream.enqueue(piece);
      },
    });
    const zip = method === STORED ? packed : await new Response(unpacked(member).pipeThrough(counting)).blob().catch(() => null);
    if (zip) await this.inZip(zip, name, depth);
    else this.faults.push(`${name} is damaged, or too large for this browser to open. Unpack the outer zip, and import the zips in it.`);
  }

  /** @template T @param {string} name @param {() => Promise<T>} read @returns {Promise<T | undefined>} */
  async #unlessDamaged(name, read) {
    try {
      return await read();
    } catch (error) {
      // Reading past an end, bytes that do not unpack, and a file that cannot be read.
      if (!(error instanceof RangeError || error instanceof TypeError || error instanceof DOMException)) throw error;
      this.faults.push(`${name} is damaged or incomplete. Download it again.`);
      return undefined;
    }
  }
}

/** @param {string} reason */
const refusal = (reason) => new Problem({ detail: `Nothing was imported. ${reason}` });

/**
 * @param {File[]} files @param {number} mostBytes the server's limit on an upload
 * @param {(done: number, total: number) => void} onProgress counts the members of zips
 * @returns {Promise<{file: File, kind: Kind, faults: string[]}>} what to send, and what could not be read
 */
export async function prepare(files, mostBytes, onProgress) {
  const search = new Search(onProgress);
  for (const file of files) {
    const kind = await kindOf({ method: STORED, packed: file }).catch(() => {
      throw refusal(`${file.name} cannot be read.`);
    });
    // Chats are sent twice, to be listed and to be imported, so many of them are worth packing.
    const goesAsItIs = files.length === 1 && (kind === "chats" ? file.size < mostBytes / 100 : kind !== "zip");
    if (goesAsItIs) return { file, kind, faults: [] };
    if (kind === "zip") await search.inZip(file, file.name, 1);
    else if (kind) search.taken.push({ member: await memberFrom(file), kind });
  }
  const { taken, faults } = search;
  const name = files.length === 1 ? files[0].name : `${files[0].name} and the other files`;
  if (!taken.length) throw refusal(faults[0] ?? `There are no chats from ChatGPT, Claude or Open WebUI in ${name}, and no Meno export.`);
  if (taken.length > MAX_TAKEN) throw refusal(`There are more than ${MAX_TAKEN} files of conversations in ${name}.`);
  if (taken.some(({ member }) => member.size >= 2 ** 32 - 1)) throw refusal(`A file of conversations in ${name} is over 4 GiB.`);
  const file = new File([zipOf(taken.map(({ member }) => member))], name);
  return { file, kind: taken.some(({ kind }) => kind === "chats") ? "chats" : "other", faults };
}
