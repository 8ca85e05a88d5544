/** Under a reply: links to the pages and slides of the course that the tutor was given. */
import { fromTemplate } from "../dom.js";

/** @typedef {{material: string, place: string, text: string, link: string}} Citation */

const PREVIEW_CHARS = 300;

/** @param {Citation} citation @returns {HTMLElement} */
function citationItem({ material, place, text, link }) {
  const item = fromTemplate("citation-template");
  item.link.href = link;
  item.link.title = text.length > PREVIEW_CHARS ? `${text.slice(0, PREVIEW_CHARS)}…` : text;
  item.material.textContent = material;
  item.place.textContent = place;
  return item.root;
}

/** @param {Record<string, any>} parts of the exchange's template @param {Citation[]} cited */
export function showCitations(parts, cited) {
  // Two passages of one page are one link.
  const isFirst = (/** @type {Citation} */ one) => one === cited.find(({ material, place }) => material === one.material && place === one.place);
  parts.citations.replaceChildren(...cited.filter(isFirst).map(citationItem));
  parts.cited.hidden = !cited.length;
}
