/** Files from the learner's own disk, and back to it. */
import { Problem } from "../api.js";
import { readOnServer } from "../chat/attachments.js";
import { isSource, split } from "../chat/message.js";
import { decode } from "../chat/source-file.js";
import { languageOf } from "../runner/languages.js";
import { MOST_BYTES, Refusal, tooLarge } from "./project.js";

/** A browser cannot tell which code page it is in. @param {string} name @param {ArrayBuffer} content */
async function readInCodePage(name, content) {
  const { text, warnings } = await readOnServer(content, { name }).catch((error) => {
    throw error instanceof Problem ? new Refusal(`${name}: ${error.message}`) : error;
  });
  const [one] = split(text).attached;
  // Only a part of it came back, or it is a document under a program's name.
  if (!isSource(one)) throw new Refusal(`${name} could not be read whole. Save it as UTF-8 text.`);
  return { name, text: `${one.content}\n`, warnings };
}

/** @param {File} chosen @returns {Promise<import("./project.js").File & {warnings?: string[]}>} @throws {Refusal} */
export async function readFile(chosen) {
  const name = chosen.name.normalize();
  if (chosen.size > MOST_BYTES) throw tooLarge(name);
  const buffer = await chosen.arrayBuffer().catch(() => {
    throw new Refusal(`${name} could not be read. If it is a folder, add the files in it.`);
  });
  const bytes = new Uint8Array(buffer);
  const text = decode(bytes);
  // Numbers in binary can pass for UTF-16, so data needs its byte order mark to be read as that.
  const isText = text !== null && (languageOf(name) || bytes[0] >= 0xfe || !bytes.includes(0));
  if (isText) return { name, text: text.replace(/\r\n?/g, "\n") };
  if (languageOf(name)) return readInCodePage(name, buffer);
  return { name, text: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")), isBinary: true };
}

/** @param {import("./project.js").File} file */
export function download({ name, text, isBinary }) {
  const content = isBinary ? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)) : text;
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name.replace(/.*\//, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
