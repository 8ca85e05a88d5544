/** Files from the learner's own disk, and back to it. None of this involves the server. */
import { decode } from "../chat/source-file.js";
import { languageOf } from "../runner/languages.js";
import { MOST_BYTES, Refusal, tooLarge } from "./project.js";

/** @param {File} chosen @returns {Promise<import("./project.js").File>} @throws {Refusal} */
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
  if (languageOf(name)) throw new Refusal(`${name} is not a text file in UTF-8 or UTF-16.`);
  return { name, text: btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join("")), isBinary: true };
}

/** @param {import("./project.js").File} file */
export function download({ name, text, isBinary }) {
  const content = isBinary ? Uint8Array.from(atob(text), (byte) => byte.charCodeAt(0)) : text;
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  Object.assign(document.createElement("a"), { href, download: name.replace(/.*\//, "") }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
