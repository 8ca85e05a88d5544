/** Shows the conversations that were found in a file, and lets the learner tick those to import. */
import { getJson } from "../api.js";
import { counted, countedList } from "../counted.js";
import { byId, fromTemplate, partsOf } from "../dom.js";

/**
 * @typedef {{title: string, assistant: string, created_at: string, updated_at: string, exchanges: number,
 *   new_exchanges: number, new_bytes: number, language: string, programming: boolean}} Found
 * @typedef {{private: number, empty: number, unreadable: number, too_large: number, unanswered: number,
 *   shortened: number, files: string[]}} LeftOut
 * @typedef {{conversations: Found[], language_labels: Record<string, string>, left_out: LeftOut}} Preview
 * @typedef {{freeBytes: number, keptDays: number}} Limits either may be Infinity
 */

const ROWS_AT_ONCE = 100;
const LANGUAGES_NAMED = 5;
const FAULTS_NAMED = 3;
const DAY_MS = 86_400_000;

const form = byId("import-preview");
const parts = partsOf(form);
const days = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });

/** @param {Found[]} some @param {(one: Found) => number} amount */
const total = (some, amount) => some.reduce((sum, one) => sum + amount(one), 0);
/** @param {number} bytes */
const mebibytes = (bytes) => `${(bytes / 2 ** 20).toLocaleString(undefined, { maximumFractionDigits: 1 })} MiB`;

/** @param {LeftOut} lost @returns {string} sentences, or nothing */
export function leftOutWords(lost) {
  const whole = countedList(
    [lost.private, "conversation marked “do not remember”", "conversations marked “do not remember”"],
    [lost.empty, "conversation with no answer", "conversations with no answer"],
    [lost.unanswered, "unanswered last question"],
    [lost.unreadable, "unreadable record"],
  );
  const cut = countedList([lost.shortened, "very long message"], [lost.too_large, "very large conversation"]);
  const files = lost.files.slice(0, FAULTS_NAMED).map((fault) => fault.replace(/\.?$/, "."));
  return [whole && `Left out: ${whole}.`, cut && `Shortened: ${cut}.`, ...files].filter(Boolean).join(" ");
}

/** @param {Preview} preview */
function overviewOf({ conversations, language_labels }) {
  if (!conversations.length) return "";
  const times = conversations.flatMap((one) => [Date.parse(one.created_at), Date.parse(one.updated_at)]).sort((a, b) => a - b);
  const programming = conversations.filter((one) => one.programming);
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const { language } of programming) counts.set(language, (counts.get(language) ?? 0) + 1);
  const languages = [...counts].sort((a, b) => b[1] - a[1]).map(([name, count]) => `${language_labels[name]}\u00a0${count.toLocaleString()}`);
  const named = languages.slice(0, LANGUAGES_NAMED).join(", ") + (languages.length > LANGUAGES_NAMED ? " and others" : "");
  const about = programming.length
    ? `${programming.length.toLocaleString()} ${programming.length === 1 ? "is" : "are"} about programming (${named}).`
    : "None seems to be about programming. Tick any that you want.";
  const exchanges = counted(total(conversations, (one) => one.exchanges), "exchange");
  return `${exchanges}, ${days.formatRange(times[0], times[times.length - 1])}. ${about}`;
}

/** @param {Found} one @param {string} language */
function aboutOf(one, language) {
  const had = one.new_exchanges ? `${one.new_exchanges.toLocaleString()} new` : "already imported";
  const facts = [days.format(Date.parse(one.updated_at)), counted(one.exchanges, "exchange"), one.programming && language];
  return [...facts, one.new_exchanges < one.exchanges && had].filter(Boolean).join(" · ");
}

/** @param {Found[]} chosen @param {Limits} limits */
function warningFor(chosen, { freeBytes, keptDays }) {
  const bytes = total(chosen, (one) => one.new_bytes);
  const old = chosen.filter((one) => Date.now() - Date.parse(one.created_at) > keptDays * DAY_MS).length;
  return [
    bytes > freeBytes && `These need about ${mebibytes(bytes)}, and you have ${mebibytes(freeBytes)} left. The newest are imported until your storage is full, and then you cannot chat. Tick fewer.`,
    old && `Your memories are deleted after ${counted(keptDays, "day")}, so the older exchanges of ${counted(old, "conversation")} would go within the hour.`,
  ].filter(Boolean).join(" ");
}

/** @returns {Promise<Limits>} */
async function learnersLimits() {
  const [{ storage }, retention] = await Promise.all([getJson("me/quotas"), getJson("me/retention")]);
  return {
    freeBytes: storage.limit ? Math.max(0, storage.limit - storage.used) : Infinity,
    keptDays: Math.min(retention.days ?? Infinity, retention.operator_days ?? Infinity),
  };
}

/** @param {Found[]} conversations @param {Set<Found>} ticked @returns {string} a bit for each, as `take` wants them */
function asBits(conversations, ticked) {
  const bytes = new Uint8Array(Math.ceil(conversations.length / 8));
  for (const [place, one] of conversations.entries()) if (ticked.has(one)) bytes[place >> 3] |= 128 >> (place % 8);
  return btoa(String.fromCharCode(...bytes)).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

/** @param {Preview} preview @returns {Promise<string | null>} the choice, or null if the learner cancels */
export async function choose(preview) {
  const { conversations, language_labels } = preview;
  const limits = await learnersLimits();
  const newestFirst = [...conversations].sort((a, b) => Date.parse(b.updated_at) - Date.parse(a.updated_at));
  const ticked = new Set(conversations.filter((one) => one.programming));
  let matching = newestFirst;

  function showChoice() {
    const chosen = [...ticked];
    const adds = counted(total(chosen, (one) => one.new_exchanges), "new exchange");
    parts.chosen.textContent = conversations.length ? `${chosen.length.toLocaleString()} of ${conversations.length.toLocaleString()} ticked, with ${adds}.` : "";
    parts.warning.textContent = warningFor(chosen, limits);
    parts.take.textContent = `Import ${counted(chosen.length, "conversation")}`;
    parts.take.disabled = !chosen.length;
  }

  /** @param {Found} one */
  function rowFor(one) {
    const { root, tick, title, about } = fromTemplate("import-row");
    title.textContent = one.title;
    about.textContent = aboutOf(one, language_labels[one.language]);
    tick.checked = ticked.has(one);
    tick.onchange = () => {
      if (tick.checked) ticked.add(one);
      else ticked.delete(one);
      showChoice();
    };
    return root;
  }

  function showMore() {
    const shown = parts.list.children.length;
    parts.list.append(...matching.slice(shown, shown + ROWS_AT_ONCE).map(rowFor));
    const rest = matching.length - parts.list.children.length;
    parts.more.hidden = !rest;
    parts.more.textContent = `Show more (${rest.toLocaleString()} left)`;
    return parts.list.children[shown];
  }

  function showList() {
    const words = parts.search.value.trim().toLowerCase();
    matching = newestFirst.filter((one) => one.title.toLowerCase().includes(words));
    parts.noMatch.hidden = matching.length > 0;
    parts.list.replaceChildren();
    showMore();
    showChoice();
  }

  /** Of those that the search shows. @param {(one: Found) => boolean} isWanted */
  const tickWhere = (isWanted) => () => {
    for (const one of matching) ticked[isWanted(one) ? "add" : "delete"](one);
    showList();
  };

  const assistants = new Intl.ListFormat("en-GB").format(new Set(conversations.map((one) => one.assistant)));
  parts.found.textContent = conversations.length ? `Found ${counted(conversations.length, "conversation")} from ${assistants}` : "Found nothing to import";
  parts.overview.textContent = overviewOf(preview);
  parts.omitted.textContent = leftOutWords(preview.left_out);
  parts.tools.hidden = conversations.length < 2;
  parts.scroller.hidden = parts.take.hidden = !conversations.length;
  parts.tickProgramming.onclick = tickWhere((one) => one.programming);
  parts.tickAll.onclick = tickWhere(() => true);
  parts.tickNone.onclick = tickWhere(() => false);
  parts.more.onclick = () => showMore().querySelector("input").focus();
  parts.search.value = "";
  parts.search.oninput = showList;
  parts.search.onkeydown = (/** @type {KeyboardEvent} */ event) => event.key !== "Enter";
  showList();
  form.hidden = false;
  parts.found.focus();
  const isConfirmed = await new Promise((resolve) => {
    parts.cancel.onclick = () => resolve(false);
    form.onsubmit = (/** @type {Event} */ event) => {
      event.preventDefault();
      resolve(true);
    };
  });
  form.hidden = true;
  parts.list.replaceChildren();
  return isConfirmed ? asBits(conversations, ticked) : null;
}
