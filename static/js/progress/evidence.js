/** One piece of evidence about a concept, in words. */
import { showDate } from "../dates.js";
import { textElement } from "../dom.js";
import { exchangeAddress } from "../navigation.js";
import { exerciseAddress } from "../practice/rows.js";
import { counted } from "./rows.js";

/**
 * @typedef {{item: string, kind: string, failures: number, hints: number, repeat: boolean, side: boolean}} Attempt
 * @typedef {{what: string, at: string, exchange_id: string | null, attempt: Attempt | null}} Evidence
 * @typedef {import("./library.js").Library} Library
 */

/** @type {Record<string, string>} */
const EVENTS = {
  passed: "Solved",
  unfinished: "Began",
  gave_up: "Saw the solution to",
  struggle: "Struggled with a problem",
  solved: "Solved a problem with the tutor",
  own_code: "Your own code passed its examples",
  known: "You said that you know this",
  shaky: "You said that you are not sure of this",
};

/** @param {string} text @param {string} address */
function link(text, address) {
  const anchor = textElement("a", text);
  anchor.setAttribute("href", address);
  return anchor;
}

/** @param {string} what @param {Attempt} attempt @param {Library} library */
function aboutAttempt(what, { item, kind, failures, hints, repeat, side }, library) {
  const title = library.titles.get(item);
  const other = kind === "rematch" ? "a rematch with your own bug" : "an exercise";
  const particulars = [
    what === "passed" && !failures && !hints && "first try",
    failures && counted(failures, "failed check"),
    hints && counted(hints, "hint"),
    repeat && "seen before",
    side && "mainly about something else",
  ].filter(Boolean);
  return [
    `${EVENTS[what]} `,
    title ? link(title, exerciseAddress(item)) : other,
    textElement("span", particulars.map((text) => ` · ${text}`).join(""), "hint"),
  ];
}

/** @param {Evidence} evidence @param {Library} library */
export function evidenceItem({ what, at, exchange_id, attempt }, library) {
  const [item, words] = [document.createElement("li"), document.createElement("span")];
  const said = EVENTS[what] ?? `Rated a card “${what}”`;
  if (attempt) words.append(...aboutAttempt(what, attempt, library));
  else words.append(exchange_id ? link(said, exchangeAddress(exchange_id)) : said);
  item.append(words);
  showDate(item.appendChild(document.createElement("time")), at);
  return item;
}
