/** The search box and the filters behind it. */
import { byId } from "../dom.js";
import { languageName, plain, TIERS } from "./words.js";

const TYPING_PAUSE_MS = 300;

/** @type {HTMLFormElement} */
const form = byId("memory-search");

/** @returns {Record<string, any>} what is filled in, as the API takes it */
export function chosen() {
  const filled = [...new FormData(form)].map(([name, value]) => [name, String(value).trim()]);
  const values = Object.fromEntries(filled.filter(([, value]) => value));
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
    listener();
  };
  form.addEventListener("input", ({ target }) => {
    clearTimeout(timer);
    if (target instanceof HTMLSelectElement) apply();
    else timer = setTimeout(apply, TYPING_PAUSE_MS);
  });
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
  offer("topic", Object.keys(summary.topics), plain);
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
