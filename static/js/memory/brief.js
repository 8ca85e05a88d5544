/** The brief: what the tutor is told about the learner, laid out for them to read. */
import { getJson, Problem } from "../api.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { lineItem } from "../problems.js";
import { showFailure } from "./failure.js";

/** @typedef {{name: string, heading: string, lines: string[]}} Part */

/** The tutor reads of "the learner". A part that is not here keeps the tutor's heading. @type {Record<string, string>} */
const HEADINGS = {
  notes: "What you have told it",
  remarks: "What you have mentioned",
  weak: "What you are weak at",
  solid: "What you are solid on",
  covered: "What else you have covered",
  mistakes: "Mistakes that come back",
  misconceptions: "Misconceptions that your exercises show",
  open: "Unsolved problems",
  project: "Your project",
  to_do: "Left to do on it",
  done: "Done on it, you said",
  last: "Your last sitting",
};
const CONCEPTS = ["weak", "solid", "covered"];
// Such as "(2026-11-28)", "(last on 24 Dec)" and "(24 Dec, open)".
const DATED = /^(.*) \((\d{4}-\d\d-\d\d|(?:last on )?\d\d? \w{3}(?:, \w+)?)\)$/;

const parts = partsOf(byId("brief-sheet"));
let latest = 0;

export async function loadBrief() {
  const turn = ++latest;
  const query = new URLSearchParams({ timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  parts.body.hidden = parts.none.hidden = byId("brief-failure").hidden = true;
  byId("brief-loading").hidden = false;
  try {
    const brief = await getJson(`brief?${query}`);
    if (turn !== latest) return;
    show(brief);
  } catch (error) {
    if (turn !== latest) return;
    if (error instanceof Problem && error.status === 401) parts.none.hidden = false;
    else showFailure("brief-failure", error, loadBrief);
  }
  byId("brief-loading").hidden = true;
}

/** @param {{text: string, parts: Part[], shortened: boolean}} brief */
function show({ text, parts: told, shortened }) {
  const known = told.filter(({ lines }) => lines.length);
  parts.none.hidden = known.length > 0;
  parts.body.hidden = !known.length;
  parts.shortened.hidden = !shortened;
  parts.list.replaceChildren(...known.map(partRow));
  parts.text.textContent = text;
}

/** @param {Part} part */
function partRow({ name, heading, lines }) {
  const row = fromTemplate("brief-part-template");
  row.heading.textContent = HEADINGS[name] ?? heading;
  if (CONCEPTS.includes(name)) {
    row.lines.className = "traits";
    row.lines.append(...lines.flatMap((line) => line.split("; ")).map((title) => textElement("li", title, "trait")));
  } else {
    row.lines.append(...lines.map(datedItem));
  }
  return row.root;
}

/** @param {string} line @returns {HTMLElement} with its date set apart */
function datedItem(line) {
  const [, text = line, when] = DATED.exec(line) ?? [];
  const item = lineItem(text);
  if (!when) return item;
  const day = /^\d{4}/.test(when) && new Date(`${when}T00:00`).toLocaleDateString("en-GB", { dateStyle: "medium" });
  item.append(" ", textElement("span", day || when, "aside"));
  return item;
}
