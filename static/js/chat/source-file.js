/** The text of a file that is added to the workspace, if it is Unicode. */

// Tab, line feed, form feed, carriage return and a terminal's escape are all that text has of these.
const CONTROL_CHARACTER = /[\x00-\x08\x0e-\x1a\x1c-\x1f]/;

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
