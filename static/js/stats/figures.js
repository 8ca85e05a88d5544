/** Puts a report's figures in the page. */

import { drawBars } from "../charts/bars.js";
import { drawColumns } from "../charts/columns.js";
import { age, bytes, day, duration, number, share, words } from "./formats.js";
import { isFull } from "./report.js";

/** @typedef {import("./report.js").Report} Report */

const TIERS = ["conversation", "short_term", "long_term", "archive"];
const LANGUAGES_SHOWN = 6;
/** @type {Record<string, string>} */
const NAMES = { sqlite: "SQLite", postgresql: "PostgreSQL" };
/** @type {Record<string, string>} */
const SERVING = { primary: "The primary", mirror: "The mirror", ledger: "The ledger's exact scan" };

/** @param {{name: string, state: string}} index */
const standing = ({ name, state }) => `${name}, ${state}`;

/** @param {{backlog: number, lag_seconds: number, unverified_partitions: number}} index */
function lag({ backlog, lag_seconds: seconds, unverified_partitions: unverified }) {
  const parts = [];
  if (backlog) parts.push(`${number(backlog)} waiting, ${duration(1000 * seconds)}`);
  if (unverified) parts.push(`${number(unverified)} to verify`);
  return parts.join("; ") || "None";
}

/** @param {number} total @param {Record<string, number>} counts */
function itemised(total, counts) {
  const parts = Object.entries(counts).map(([kind, count]) => `${kind.replaceAll("_", " ")} ${count}`);
  return total ? `${number(total)} (${parts.join(", ")})` : "None";
}

/** @param {Report} report @returns {Record<string, string>} by `data-part` */
function texts({ memory_store: store, growth, recall, replies, model, reflection, index, storage, backup }) {
  return {
    totalNote: `${number(growth.at(-1).exchanges)} today`,
    learners: number(store.learners),
    learnersNote: "Guests and accounts",
    today: number(replies.today),
    todayNote: replies.daily_quota ? `of ${number(replies.daily_quota)} allowed` : "No daily quota",
    hitRate: share(recall.hit_rate),
    hitRateNote: recall.count ? "Found a memory" : "No recalls yet",
    replies: number(replies.count),
    inProgress: number(replies.in_progress),
    recalls: number(recall.count),
    similarity: number(recall.average_similarity, { minimumFractionDigits: 2, maximumFractionDigits: 2 }),
    modelName: model.name,
    modelState: words(model.state),
    modelErrors: itemised(model.errors, model.errors_by_kind),
    promptTokens: number(model.prompt_tokens),
    cachedTokens: number(model.cached_tokens),
    cacheWriteTokens: number(model.cache_write_tokens),
    lastError: model.last_error ? `${age(model.last_error.age_seconds)}. ${model.last_error.cause}` : "None",
    replyTokens: number(model.reply_tokens),
    reflectionModel: reflection.model ?? "Off",
    reflectionWaiting: number(reflection.waiting),
    reflectionNotes: number(reflection.notes),
    reflectionCalls: itemised(reflection.calls, reflection.calls_by_result),
    reflectionRead: number(reflection.prompt_tokens),
    reflectionWrote: number(reflection.reply_tokens),
    size: bytes(storage.bytes),
    free: bytes(storage.free_bytes),
    ledger: NAMES[storage.ledger],
    serving: SERVING[index.serving],
    index: standing(index),
    backlog: lag(index),
    mirror: index.mirror ? standing(index.mirror) : "None",
    mirrorBacklog: index.mirror ? lag(index.mirror) : number(null),
    backup: age(backup.age_seconds),
  };
}

/** The most used, then all the rest as one. @param {Record<string, number>} counts @param {Record<string, string>} labels */
function leadingLanguages({ other = 0, ...known }, labels) {
  const points = Object.entries(known).map(([key, value]) => ({ label: labels[key] ?? key, value }));
  points.sort((first, second) => second.value - first.value);
  const rest = points.splice(LANGUAGES_SHOWN).reduce((sum, { value }) => sum + value, other);
  return rest ? [...points, { label: "Other", value: rest }] : points;
}

/** @param {Record<string, number>} counts @param {string[]} [order] */
const named = (counts, order = Object.keys(counts)) => order.map((key) => ({ label: words(key), value: counts[key] }));

/** @param {Element} host @param {import("../charts/drawing.js").Point[]} points */
function drawShares(host, points) {
  drawBars(host, points, { empty: "No memories yet", most: points.reduce((sum, { value }) => sum + value, 0) });
}

/** @param {Element} host @param {{median: number | null, p95: number | null}} latency */
function drawLatency(host, { median, p95 }) {
  const points =
    median === null || p95 === null ? [] : [{ label: "Median", value: median }, { label: "95th percentile", value: p95 }];
  drawBars(host, points, { empty: "Nothing timed yet", format: duration });
}

/** Unchanged text is left alone, which keeps a selection in it. @param {Element} element @param {string} text */
export function write(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** @param {Record<string, any>} parts @param {Report} report @param {Record<string, string>} languageLabels */
export function showFigures(parts, report, languageLabels) {
  const store = report.memory_store;
  const rest = isFull(report) ? texts(report) : { totalNote: "Stored exchanges" };
  for (const [part, text] of Object.entries({ total: number(store.total_memories), ...rest })) write(parts[part], text);
  if (!isFull(report)) return;

  const days = report.growth.map((/** @type {any} */ entry) => ({ label: day(entry.day), value: entry.exchanges }));
  drawColumns(parts.growth, days, { title: "Exchanges per day", empty: `No exchanges in the last ${days.length} days` });
  drawShares(parts.languages, leadingLanguages(store.by_language, languageLabels));
  drawShares(parts.tiers, named(store.by_tier, TIERS));
  drawShares(parts.agentTypes, named(store.by_agent_type));
  drawLatency(parts.recallTime, report.recall.latency_ms);
  drawLatency(parts.firstTokenTime, report.replies.first_token_ms);
  drawLatency(parts.replyTime, report.replies.latency_ms);
}
