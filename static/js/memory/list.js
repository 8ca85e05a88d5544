/** The list of memories: newest first in pages, or a search's results. */
import { getJson, send } from "../api.js";
import { byId } from "../dom.js";
import { memoryCard } from "./card.js";
import { onChange } from "./changes.js";
import { showFailure } from "./failure.js";
import { chosen, onFilter } from "./filters.js";
import { counted, memories } from "./words.js";

/** @typedef {{cursor?: string, weaker?: boolean}} Further */

const SEARCH_RESULTS = 50;

const list = byId("memories");
const more = byId("more");
let latest = 0;
let searching = false;
/** @type {Further | null} */
let further = null;

/** @param {Further} [wanted] */
export async function loadList(wanted = {}) {
  const turn = ++latest;
  const values = chosen();
  list.ariaBusy = "true";
  try {
    const page = await (values.query ? search(values, wanted) : browse(values, wanted));
    // An answer to something that the learner has since changed.
    if (turn !== latest) return;
    searching = Boolean(values.query);
    further = page.further;
    show(page.results, wanted);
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
  const cards = results.map(memoryCard);
  if (cursor) list.append(...cards);
  else list.replaceChildren(...cards);
  if (cursor || weaker) (list.children[before] ?? list.lastElementChild)?.querySelector("a").focus();
  byId("list-failure").hidden = true;
  more.hidden = !further;
  more.textContent = searching ? "Show weaker matches" : "Show more";
  describe();
}

function describe() {
  const count = list.children.length;
  byId("no-matches").hidden = count > 0 || Boolean(further?.cursor);
  byId("list-status").textContent = searching
    ? `${counted(count, "match", "matches")}, best first`
    : `${further ? "The latest " : ""}${memories(count)}, newest first`;
}

onFilter(() => loadList());
more.addEventListener("click", () => further && !list.ariaBusy && loadList(further));
onChange(({ deleted, many }) => {
  if (many) loadList();
  else if (deleted) describe();
});
