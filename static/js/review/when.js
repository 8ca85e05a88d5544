const HOUR_MS = 3_600_000;
const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });

/** @param {string} timestamp ISO 8601, in the future @returns {string} such as "in 3 days" */
export function fromNow(timestamp) {
  const hours = Math.round((Date.parse(timestamp) - Date.now()) / HOUR_MS);
  if (hours < 1) return "within the hour";
  return hours < 24 ? relative.format(hours, "hour") : relative.format(Math.round(hours / 24), "day");
}
