/** A source file as part of a message. It is read in the browser, and leaves it only when the message is sent. */
import { fenced } from "./fences.js";

// No encoding read here spends more on a character.
const MOST_BYTES_PER_CHAR = 4;
// Tab, line feed, form feed, carriage return and a terminal's escape are all that text has of these.
const CONTROL_CHARACTER = /[\x00-\x08\x0e-\x1a\x1c-\x1f]/;

export class UnusableFile extends Error {}

/** @param {Uint8Array} bytes */
function encodingOf(bytes) {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  if (bytes[0] === 0xfe && bytes[1] === 0xff) return "utf-16be";
  // Without a byte order mark, UTF-16 shows in the zero that accompanies each ASCII character.
  const zeros = [0, 0];
  bytes.forEach((byte, index) => byte === 0 && zeros[index % 2]++);
  if (zeros[1] > bytes.length / 4) return "utf-16le";
  return zeros[0] > bytes.length / 4 ? "utf-16be" : "utf-8";
}

/** @param {Uint8Array} bytes @returns {string | null} without its byte order mark; null if it is not text */
export function decode(bytes) {
  try {
    const text = new TextDecoder(encodingOf(bytes), { fatal: true }).decode(bytes);
    return CONTROL_CHARACTER.test(text) ? null : text;
  } catch {
    return null;
  }
}

/** @param {string} name @param {number} maxChars */
export function tooLong(name, maxChars) {
  const limit = maxChars.toLocaleString("en");
  return new UnusableFile(`${name} would take the message over ${limit} characters. Paste the part that matters.`);
}

/** @param {File} file @param {number} maxChars @returns {Promise<string>} its name, and its text in a fence */
export async function readSourceFile(file, maxChars) {
  if (file.size > maxChars * MOST_BYTES_PER_CHAR) throw tooLong(file.name, maxChars);
  const buffer = await file.arrayBuffer().catch(() => {
    throw new UnusableFile(`${file.name} could not be read. If it is a folder, attach the files in it.`);
  });
  const text = decode(new Uint8Array(buffer));
  if (text === null) throw new UnusableFile(`${file.name} is not a text file in UTF-8 or UTF-16.`);
  if (!text.trim()) throw new UnusableFile(`${file.name} is empty.`);
  const extension = /\.([a-z0-9+#]{1,12})$/.exec(file.name.toLowerCase())?.[1] ?? "";
  const code = text.replace(/\r\n?/g, "\n").trimEnd();
  return `${file.name.replace(/\s+/g, " ")}:\n${fenced(code, extension)}`;
}
