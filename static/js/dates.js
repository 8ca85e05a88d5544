/** @param {HTMLTimeElement} element @param {string} timestamp ISO 8601 */
export function showDate(element, timestamp) {
  const date = new Date(timestamp);
  const now = new Date();
  const year = date.getFullYear() === now.getFullYear() ? undefined : "numeric";
  element.dateTime = timestamp;
  element.title = date.toLocaleString(undefined, { dateStyle: "full", timeStyle: "short" });
  element.textContent =
    date.toDateString() === now.toDateString()
      ? `today, ${date.toLocaleTimeString(undefined, { timeStyle: "short" })}`
      : date.toLocaleDateString(undefined, { day: "numeric", month: "short", year });
}
