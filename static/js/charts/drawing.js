/** What the charts share. Positions are percentages, so a chart fits any width and its text keeps its size. */

/**
 * @typedef {object} Point
 * @property {string} label
 * @property {number} value zero or more
 */

/** @type {WeakMap<Element, string>} */
const drawn = new WeakMap();

/** @param {string} tag @param {Record<string, string | number>} [attributes] @param {...(Node | string)} children */
export function shape(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {number} part @param {number} whole */
export const percent = (part, whole) => `${whole ? (100 * part) / whole : 0}%`;

/**
 * Redrawing the same data would lose the focus, a tooltip and a screen reader's place.
 * @param {Element} host @param {unknown} data @param {() => Node[]} build
 */
export function drawIfChanged(host, data, build) {
  const key = JSON.stringify(data);
  if (drawn.get(host) === key) return;
  drawn.set(host, key);
  host.replaceChildren(...build());
}
