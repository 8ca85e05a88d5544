/** The list of problems or of memories: newest first in pages, or a search's results. */
import { getJson, send } from "../api.js";
import { byId, partsOf } from "../dom.js";
import { memoryCard } from "./card.js";
import { onChange } from "./changes.js";
import { showFailure } from "./failure.js";
import { chosen, fitFilters, onFilter } from "./filters.js";
import { problemCard } from "./problem-card.js";
import { counted, memories } from "./words.js";

/** @typedef {{cursor?: string, weaker?: boolean}} Further */

const SEARCH_RESULTS = 50;
const PROBLEM_QUERY_CHARS = 500;
const FILING_POLL_MS = 3000;

const list = byId("memories");
const more = byId("more");
let latest = 0;
let searching = false;
let isCapped = false;
let ofProblems = true;
let filing = false;
/** What the list was last loaded for, or null if something has changed since. @type {string | null} */
let loadedFor = null;
/** @type {Further | null} */
let further = null;

const wantedNow = () => JSON.stringify([ofProblems, chosen()]);

/** A list that is still right is left alone, and with it the learner's place in it. @param {boolean} problems */
export function showList(problems) {
  if (problems !== ofProblems) {
    list.replaceChildren();
    more.hidden = byId("no-matches").hidden = true;
    byId("list-status").textContent = "Loading…";
  }
  ofProblems = problems;
  fitFilters(problems);
  return loadedFor === wantedNow() ? null : loadList();
}

/** @param {Further} [wanted] */
async function loadList(wanted = {}) {
  const turn = ++latest;
  const values = chosen();
  loadedFor = wantedNow();
  list.ariaBusy = "true";
  try {
    const page = await (ofProblems ? findProblems : values.query ? search : browse)(values, wanted);
    // An answer to something that the learner has since changed.
    if (turn !== latest) return;
    searching = Boolean(values.query);
    isCapped = page.results.length >= SEARCH_RESULTS;
    further = page.further;
    filing = Boolean(page.filing);
    show(page.results, wanted);
    if (filing && !wanted.cursor) setTimeout(() => turn === latest && catchUp(), FILING_POLL_MS);
  } catch (error) {
    if (turn !== latest) return;
    if (!wanted.cursor) list.replaceChildren();
    more.hidden = byId("no-matches").hidden = true;
    byId("list-status").textContent = "";
    showFailure("list-failure", error, () => loadList(wanted));
  } finally {
    if (turn === latest) list.ariaBusy = null;
  }
}

function catchUp() {
  if (list.offsetParent && !list.contains(document.activeElement)) loadList();
  else loadedFor = null;
}

/** @param {Record<string, any>} values @param {Further} wanted */
async function findProblems({ query, topic, ...filters }, { cursor }) {
  const asked = { ...filters, q: query?.slice(0, PROBLEM_QUERY_CHARS), concept: topic, cursor };
  const page = await getJson(`problems?${new URLSearchParams(Object.entries(asked).filter(([, value]) => value))}`);
  return { results: page.problems, further: page.next ? { cursor: page.next } : null, filing: page.filing };
}

/** @param {Record<string, any>} filters @param {Further} wanted */
async function browse(filters, { cursor }) {
  const { results, next } = await getJson(`memories?${new URLSearchParams({ ...filters, ...(cursor && { cursor }) })}`);
  return { results, further: next ? { cursor: next } : null };
}

/** Chat's relevance floor applies until the learner asks for more, or sets their own. @param {Record<string, any>} values @param {Further} wanted */
async function search(values, { weaker }) {
  const floor = !weaker && !values.min_similarity;
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  // Repeats are shown, since someone who is deleting wants every copy.
  const body = { ...values, floor, timezone, distinct: false, limit: SEARCH_RESULTS };
  const { results } = await send("POST", "memories/search", body);
  return { results, further: floor && results.length < SEARCH_RESULTS ? { weaker: true } : null };
}

/** @param {import("./words.js").Memory[]} results @param {Further} wanted */
function show(results, { cursor, weaker }) {
  const before = list.children.length;
  const cards = results.map(ofProblems ? problemCard : memoryCard);
  if (cursor) list.append(...cards);
  else list.replaceChildren(...cards);
  if (cursor || weaker) (list.children[before] ?? list.lastElementChild)?.querySelector("a").focus();
  byId("list-failure").hidden = true;
  more.hidden = !further;
  more.textContent = further?.weaker ? "Show weaker matches" : "Show more";
  describe();
}

function describe() {
  const count = list.children.length;
  byId("no-matches").hidden = count > 0 || Boolean(further?.cursor) || filing;
  const { title, advice } = partsOf(byId("no-matches"));
  const isNarrowed = !ofProblems || Object.keys(chosen()).length > 0;
  title.textContent = isNarrowed ? `No ${ofProblems ? "problem" : "memory"} matches` : "No problems yet";
  advice.textContent = isNarrowed ? "Try other words, or fewer filters." : "Ask about a task or an error, and it is kept here.";
  if (ofProblems) {
    const waiting = filing ? ". Older exchanges are still being sorted into problems…" : "";
    byId("list-status").textContent = `${further ? "The latest " : ""}${counted(count, "problem")}, newest first${waiting}`;
    return;
  }
  const matches = isCapped ? `The best ${count} matches. There may be more: add a word or a filter` : `${counted(count, "match", "matches")}, best first`;
  byId("list-status").textContent = searching
    ? matches
    : `${further ? "The latest " : ""}${memories(count)}, newest first`;
}

onFilter(() => loadList());
more.addEventListener("click", () => further && !list.ariaBusy && loadList(further));
onChange(({ deleted, many, reworded, problem }) => {
  if (many || (ofProblems && (deleted || reworded))) loadList();
  else if (problem && !ofProblems) loadedFor = null;
  else if (deleted) describe();
});
