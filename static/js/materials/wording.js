/** Sizes and release dates, as the pages show them and as their fields take them. */

/** @param {number} bytes */
export function sizeOf(bytes) {
  const [amount, unit] = bytes < 1 << 20 ? [Math.ceil(bytes / 1024), "KB"] : [bytes / (1 << 20), "MB"];
  return `${amount.toLocaleString(undefined, { maximumFractionDigits: 1 })} ${unit}`;
}

/** @param {string} timestamp */
export const inFull = (timestamp) => new Date(timestamp).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {string | null} timestamp @returns {string} for a `datetime-local` field */
export function asLocal(timestamp) {
  if (!timestamp) return "";
  const date = new Date(timestamp);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

/** @param {string} value of a `datetime-local` field */
export const fromLocal = (value) => (value ? new Date(value).toISOString() : null);
