/** Under the latest reply: its problem, which one click marks solved or open. */
import { onPress } from "../account/forms.js";
import { announce } from "../announcer.js";
import { getJson } from "../api.js";
import { fromTemplate, partsOf } from "../dom.js";
import { showText } from "../plain-text.js";
import { problemAddress, showOutcome, toggleLabel, toggleOutcome } from "../problems.js";
import { onSignal } from "../signals.js";

/** @typedef {import("../problems.js").Heading} Heading */

// A verdict on a reply or an exercise may solve its problem, and deleting an exchange may change its id or title.
const CHANGES_PROBLEMS = /^memories\/(?!search$)|^exercises\//;

/** @type {WeakMap<Element, {exchange: string, problem: Heading | null}>} */
const states = new WeakMap();
/** @type {string | null} */
let conversation = null;
// Counts changes, so that a slow answer cannot undo a later one.
let latest = 0;

const lines = () => [...document.querySelectorAll(".problem-line")];

/** @param {Element} line @param {Heading | null} problem */
function show(line, problem) {
  Object.assign(states.get(line) ?? {}, { problem });
  line.toggleAttribute("hidden", !problem);
  if (!problem) return;
  const { outcome, title, toggle } = partsOf(line);
  showOutcome(outcome, problem);
  showText(title, problem.title);
  title.href = problemAddress(problem.id);
  toggle.textContent = toggleLabel(problem);
}

/** @param {string} exchange @param {Heading | null} problem @returns {HTMLElement} */
export function problemLine(exchange, problem) {
  const { root, toggle } = fromTemplate("problem-line-template");
  const state = { exchange, problem };
  states.set(root, state);
  show(root, problem);
  onPress(toggle, async () => {
    if (!state.problem) return;
    latest += 1;
    const marked = await toggleOutcome(state.problem);
    for (const line of lines()) if (states.get(line)?.problem?.id === marked.id) show(line, marked);
    announce(`Marked as ${marked.outcome}.`);
  });
  return root;
}

async function refresh() {
  const turn = ++latest;
  if (!conversation) return;
  /** @type {import("../types.js").ConversationPage | null} */
  const page = await getJson(`conversations/${encodeURIComponent(conversation)}`).catch(() => null);
  if (!page || turn !== latest) return;
  for (const line of lines()) {
    const exchange = page.exchanges.find(({ id }) => id === states.get(line)?.exchange);
    if (exchange) show(line, exchange.problem);
  }
}

onSignal("opened", (opened) => {
  conversation = opened.conversation;
});
onSignal("wrote", (path) => CHANGES_PROBLEMS.test(path) && refresh());
