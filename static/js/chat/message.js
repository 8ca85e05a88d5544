/** A message is one text: the learner's words, then each attachment as the server wrote it (core/attachments.py). */

/**
 * @typedef {object} Attached
 * @property {string} text all of it, as it stands in a message
 * @property {string} name
 * @property {string} label `document`, `notebook`, `picture`, or a source file's extension
 * @property {string} detail its kind and size
 * @property {string} content a picture's is its id
 */

// With the blank line that sets it off from what is before it.
const ATTACHED =
  /(?:^|\n\n?)(([^\n]{0,240}):\n(`{3,})([^\s`]{1,24}) attached: ([^`\n]{0,200})\n([\s\S]*?)\n\3)(?=\n|$)/g;

/** @param {string} message @returns {{words: string, attached: Attached[]}} */
export function split(message) {
  if (!message.includes(" attached: ")) return { words: message, attached: [] };
  const found = [...message.matchAll(ATTACHED)];
  const attached = found.map(([, text, name, , label, detail, content]) => ({ text, name, label, detail, content }));
  const words = message.replace(ATTACHED, "");
  return { words: found[0]?.index === 0 ? words.replace(/^\n+/, "") : words, attached };
}

/** @param {string} words @param {Attached[]} attached */
export const join = (words, attached) => [words, ...attached.map(({ text }) => text)].filter(Boolean).join("\n\n");

/** @param {Attached} one */
export const isPicture = (one) => one.label === "picture";

/** @param {Attached} one */
export const isSource = (one) => !["picture", "document", "notebook"].includes(one.label);

/** @param {Attached[]} these @param {Attached[]} others */
const without = (these, others) => these.filter(({ text }) => !others.some((other) => other.text === text));

/** @param {string} earlier @param {string} message @returns {string | null} null unless it has only grown */
export function addedTo(earlier, message) {
  const [then, now] = [split(earlier), split(message)];
  if (!now.words.startsWith(then.words) || without(then.attached, now.attached).length) return null;
  return join(now.words.slice(then.words.length), without(now.attached, then.attached));
}

/** Whether it holds all of another message. @param {string} message @param {string} other */
export function includes(message, other) {
  const [whole, part] = [split(message), split(other)];
  return whole.words.includes(part.words.trim()) && !without(part.attached, whole.attached).length;
}
