/**
 * News between parts of a page that do not know each other, such as the sidebar and the chat.
 *
 * @typedef {object} Signals
 * @property {string} wrote the API accepted a change at this path
 * @property {import("./identity.js").Learner | null} learner who is using this browser is known, or has changed
 * @property {import("./identity.js").Learner} arrived another tab made this visitor a learner, or this guest an account
 * @property {import("./identity.js").Learner | null} cleared this learner has gone, and the page is about to load again
 * @property {{conversation: string | null, incognito: boolean}} opened what the chat now shows
 * @property {string} exchanged an exchange was stored in this conversation
 * @property {null} stale something on the page has been changed or deleted elsewhere
 * @property {string} deleted this conversation was deleted
 * @property {{language: import("./runner/languages.js").Language, block: Element}} run the learner wants this code block run
 * @property {import("./course/mine.js").Mine} courses which courses the learner is in is known, or may have changed
 * @property {string} exercise the learner wants to do the exercise of this id
 * @property {import("./chat/exercise-help.js").Help} exercise-help the learner wants the tutor's help with one
 */
const channel = new EventTarget();

/** @template {keyof Signals} Name @param {Name} name @param {Signals[Name]} detail */
export function signal(name, detail) {
  channel.dispatchEvent(new CustomEvent(name, { detail }));
}

/** @template {keyof Signals} Name @param {Name} name @param {(detail: Signals[Name]) => unknown} listener */
export function onSignal(name, listener) {
  channel.addEventListener(name, (event) => listener(/** @type {CustomEvent} */ (event).detail));
}
