/** Titles and previews, which are plain text in any script. */
import { textElement } from "./dom.js";

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
// Left alone among right-to-left words, `print()` is shown as `()print`, and `-1` as `1-`.
const CODE =
  /(`[^`\n]{1,200}`|(?<![\w.])[A-Za-z_][\w.]{0,80}(?:\(\)|\+\+|--|#|\[[ -Z^-z]{0,40}\]|<[\w, <]{1,40}>+)+|(?<![^\s(])[-*&$.#@_]{1,2}\w[\w-]{0,80}(?:\.\w+)*(?:\(\))?)/;

/** @param {string} code */
function leftToRight(code) {
  const element = textElement("bdi", code);
  element.dir = "ltr";
  return element;
}

/** @param {string} text @returns {(Node | string)[]} in which code keeps its order, and has no say in `dir="auto"` */
export function directed(text) {
  const parts = RIGHT_TO_LEFT.test(text) ? text.split(CODE) : [text];
  return parts.map((part, index) => (index % 2 ? leftToRight(part) : part)).filter(Boolean);
}

/** @param {Element} element @param {string} text */
export const showText = (element, text) => element.replaceChildren(...directed(text));
