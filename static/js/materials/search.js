/** Searching the materials, which also shows an instructor what the tutor would cite. */
import { onSubmit } from "../account/forms.js";
import { send } from "../api.js";
import { counted } from "../counted.js";
import { coursePath } from "../course/frame.js";
import { fromTemplate, partsOf } from "../dom.js";

/** @typedef {{material: string, place: string, text: string, link: string, relevant: boolean}} Result */

// A link, of which the words are kept; fences and rules; and the marks of headings and of code.
const MARKUP = /\[([^\]\n]*)\]\([^)\s]*\)|^ *[`~:-]{3,}.*$|^#+ |`/gm;

/** @param {Result} result @param {boolean} teaches */
function resultRow({ material, place, text, link, relevant }, teaches) {
  const row = fromTemplate("result-template");
  Object.assign(row.name, { textContent: material, href: link });
  row.place.textContent = place;
  row.text.textContent = text.replace(MARKUP, "$1");
  row.far.hidden = relevant || !teaches;
  return row.root;
}

/** @param {HTMLElement} section @param {() => boolean} teaches @returns {() => void} clears the results */
export function searchIn(section, teaches) {
  const { form, status, results } = partsOf(section);
  onSubmit(form, async ({ query }) => {
    /** @type {Result[]} */
    const found = (await send("POST", `${coursePath}/search`, { query, unreleased: true })).results;
    const near = found.some((result) => result.relevant);
    const far = found.length ? "Nothing is close to that. These come nearest:" : "Nothing in the materials is about that.";
    status.textContent = near ? `The nearest ${counted(found.length, "passage")}:` : far;
    results.replaceChildren(...found.map((result) => resultRow(result, teaches())));
  });
  return () => {
    status.textContent = "";
    results.replaceChildren();
  };
}
