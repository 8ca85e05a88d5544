/** The keys and the length limit of a box in which a message is typed. */

// Safari ends a composition before it reports the Enter that confirmed it, and leaves only this code.
const INPUT_METHOD_KEY_CODE = 229;
const SHOW_COUNT_FROM = 0.9;

// An on-screen keyboard has no Shift+Enter, and covers half the page when the box takes the focus.
export const touchScreen = matchMedia("(pointer: coarse)");

/** @param {KeyboardEvent} event */
export const isComposing = (event) => event.isComposing || event.keyCode === INPUT_METHOD_KEY_CODE;

/** @param {KeyboardEvent} event */
export function isSendKey(event) {
  if (event.key !== "Enter") return false;
  return event.ctrlKey || event.metaKey || !(event.shiftKey || event.altKey || touchScreen.matches);
}

/** @param {number} count @param {number} limit */
export function describeLength(count, limit) {
  if (count < limit * SHOW_COUNT_FROM) return "";
  const used = `${count.toLocaleString("en")} of ${limit.toLocaleString("en")} characters.`;
  return count > limit ? `${used} That is too long to send: keep the part your question is about.` : used;
}
