/** The dashboard: polls while it is in view, and asks for the admin token when the server wants one. */

import { announce } from "../announcer.js";
import { byId, partsOf } from "../dom.js";
import { tabStore } from "../storage.js";
import { showFigures, write } from "./figures.js";
import { words } from "./formats.js";
import { fetchReport, isFull, isSendable } from "./report.js";

const POLL_MS = 3000;
const TOKEN_KEY = "admin-token";

const root = byId("stats");
const forget = byId("forget-token");
const parts = partsOf(root);
const languageLabels = JSON.parse(root.dataset.languages);

/** @type {string | null} */
let token = tabStore.get(TOKEN_KEY);
/** @type {Date | null} */
let lastHeard = null;
let latestPoll = 0;
let timer = 0;

/** @param {string | null} value */
function keepToken(value) {
  token = value;
  tabStore.set(TOKEN_KEY, value);
}

/** @param {string} state */
function showState(state) {
  root.dataset.state = state;
  write(parts.state, words(state));
  parts.offline.hidden = state !== "offline";
  parts.degraded.hidden = state !== "degraded";
}

/** @param {import("./report.js").Report} report */
function showReport(report) {
  const full = isFull(report);
  if (token && !full) {
    keepToken(null);
    parts.refusal.hidden = false;
  }
  if (full && !parts.unlock.hidden) announce("All statistics are shown.");
  root.toggleAttribute("data-locked", !full);
  parts.unlock.hidden = full;
  parts.full.hidden = !full;
  forget.hidden = !token;
  lastHeard = new Date();
  showState(report.memory_store.status);
  showFigures(parts, report, languageLabels);
}

/** @param {Error} error */
function showFailure(error) {
  showState("offline");
  write(parts.failure, error.message);
  write(parts.lastHeard, `${lastHeard ? `These figures are from ${lastHeard.toLocaleTimeString()}. ` : ""}Trying again.`);
}

async function poll() {
  clearTimeout(timer);
  const thisPoll = ++latestPoll;
  const outcome = await fetchReport(root.dataset.source, token).catch((error) => error);
  // An answer to an earlier poll says nothing about a token entered since.
  if (thisPoll !== latestPoll) return;
  if (!document.hidden) timer = setTimeout(poll, POLL_MS);
  if (outcome instanceof Error) showFailure(outcome);
  else showReport(outcome);
}

parts.unlock.addEventListener("submit", (/** @type {SubmitEvent} */ event) => {
  event.preventDefault();
  const typed = parts.token.value.trim();
  parts.token.value = "";
  parts.refusal.hidden = isSendable(typed);
  if (!isSendable(typed)) return;
  keepToken(typed);
  poll();
});

forget.addEventListener("click", () => {
  keepToken(null);
  location.reload();
});

document.addEventListener("visibilitychange", () => document.hidden || poll());
window.addEventListener("online", poll);
poll();
