/** The search box and the filters behind it. */
import { byId } from "../dom.js";
import { currentLearner } from "../identity.js";
import { conceptName, languageName, plain, TIERS } from "./words.js";

const TYPING_PAUSE_MS = 300;

/** @type {HTMLFormElement} */
const form = byId("memory-search");
/** The longest first. @type {string[]} */
let tags = [];

/** Keep the search with this history entry, for Back and a reload. Not in the address, which the next learner could read. */
function keepSearch() {
  const search = Object.fromEntries([...new FormData(form)].filter(([, value]) => value));
  history.replaceState({ learner: currentLearner()?.learner_id, search }, "");
}

/** Fill the form as this history entry had it. */
export function restoreSearch() {
  const { learner, search } = history.state ?? {};
  if (!search || learner !== currentLearner()?.learner_id) return keepSearch();
  for (const input of form.querySelectorAll("[name]")) {
    const value = search[input.name] ?? "";
    // Its option may not have been offered yet.
    if (input.options && ![...input.options].some((option) => option.value === value)) input.add(new Option(value, value));
    input.value = value;
  }
  reflect();
}

/** Problems have an outcome, and only single memories a similarity. @param {boolean} problems */
export function fitFilters(problems) {
  byId("filter-outcome").toggleAttribute("data-unused", !problems);
  byId("filter-min_similarity").toggleAttribute("data-unused", problems);
  reflect();
}

/** In the search box, a tag of the learner's after "#" is a filter; `#include` stays a word. @param {Record<string, any>} values */
function takeTag(values) {
  const words = ` ${values.query} `;
  const tag = !values.tag && tags.find((known) => words.toLowerCase().includes(` #${known} `));
  if (!tag) return;
  const start = words.toLowerCase().indexOf(` #${tag} `);
  values.tag = tag;
  values.query = (words.slice(0, start) + words.slice(start + tag.length + 2)).trim();
  if (values.query) return;
  delete values.query;
  delete values.min_similarity;
}

/** @returns {Record<string, any>} what is filled in, as the API takes it */
export function chosen() {
  const filled = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  const values = Object.fromEntries(filled.filter(([, value]) => value));
  for (const unused of form.querySelectorAll("[data-unused]")) delete values[unused.name];
  if (values.query) takeTag(values);
  // A day is the learner's own, not UTC's.
  if (values.since) values.since = new Date(`${values.since}T00:00`).toISOString();
  if (values.until) values.until = new Date(`${values.until}T23:59:59.999`).toISOString();
  if (values.min_similarity) values.min_similarity = Number(values.min_similarity);
  return values;
}

/** @param {() => void} listener */
export function onFilter(listener) {
  let timer = 0;
  const apply = () => {
    clearTimeout(timer);
    reflect();
    keepSearch();
    listener();
  };
  form.addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    if (target instanceof HTMLSelectElement) apply();
    else timer = setTimeout(apply, TYPING_PAUSE_MS);
  });
  // The learner may leave before the pause in typing is over.
  form.addEventListener("change", keepSearch);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply();
  });
  byId("clear-filters").addEventListener("click", () => {
    form.reset();
    byId("memory-query").focus();
    apply();
  });
  byId("filter-toggle").addEventListener("click", () => {
    byId("filters").hidden = !byId("filters").hidden;
    byId("filter-toggle").ariaExpanded = String(!byId("filters").hidden);
  });
  reflect();
}

function reflect() {
  const similarity = byId("filter-min_similarity");
  similarity.disabled = !byId("memory-query").value.trim();
  similarity.title = similarity.disabled ? "Applies to a search" : "";
  const { query, ...filters } = chosen();
  const count = Object.keys(filters).length;
  byId("filter-count").textContent = count || "";
  byId("clear-filters").hidden = !query && !count;
}

/** Offer the values that the learner's memories have. @param {Record<string, any>} summary */
export function offerValues(summary) {
  offer("language", Object.keys(summary.by_language), languageName);
  offer("difficulty", JSON.parse(byId("vocabulary").dataset.difficulties), plain);
  offer("tier", Object.keys(TIERS), (tier) => TIERS[tier].name);
  offer("kind", Object.keys(summary.by_kind), plain);
  offer("mood", Object.keys(summary.by_mood), plain);
  offer("topic", Object.keys(summary.topics), conceptName);
  tags = Object.keys(summary.tags).sort((one, other) => other.length - one.length);
  byId("known-tags").replaceChildren(...Object.keys(summary.tags).map((tag) => new Option(tag, tag)));
}

/** @param {string} name @param {string[]} values @param {(value: string) => string} label */
function offer(name, values, label) {
  const select = byId(`filter-${name}`);
  const current = select.value;
  // The chosen value stays even when its last memory has gone.
  const offered = [...new Set([...values, current])].filter(Boolean);
  select.replaceChildren(select.options[0], ...offered.map((value) => new Option(label(value), value)));
  select.value = current;
}
