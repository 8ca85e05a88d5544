/** Figures as a person reads them. A figure that has not been measured yet is a dash. */

const UNMEASURED = "–";
const BYTE_UNITS = ["B", "kB", "MB", "GB", "TB"];

/** @param {number | null} value @param {Intl.NumberFormatOptions} [options] */
export const number = (value, options) => value?.toLocaleString(undefined, options) ?? UNMEASURED;

/** @param {number | null} ratio */
export const share = (ratio) => number(ratio, { style: "percent" });

/** @param {number} value */
const rounded = (value) => number(value, { maximumSignificantDigits: 3 });

/** @param {number} ms */
export const duration = (ms) => (ms < 1000 ? `${rounded(ms)} ms` : `${rounded(ms / 1000)} s`);

/** @param {number | null} count */
export function bytes(count) {
  if (count === null) return UNMEASURED;
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log10(Math.max(count, 1)) / 3));
  return `${rounded(count / 1000 ** power)} ${BYTE_UNITS[power]}`;
}

/** @param {number | null} seconds */
export function age(seconds) {
  if (seconds === null) return "Never";
  if (seconds < 60) return "Just now";
  if (seconds < 3600) return `${Math.floor(seconds / 60)} min ago`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)} h ago` : `${Math.floor(seconds / 86400)} days ago`;
}

/** @param {string} date ISO 8601, a UTC day */
export const day = (date) =>
  new Date(date).toLocaleDateString(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

/** @param {string} key such as `long_term` */
export const words = (key) => key.charAt(0).toUpperCase() + key.slice(1).replaceAll("_", " ");
