/** A model retitles a problem in the background, some time after it is solved, and nothing tells the page. */
import { getJson } from "../api.js";
import { onSignal } from "../signals.js";

// A hosted model has answered by the first or second look; the built-in one may need the third.
const LOOK_AFTER_MS = [8000, 30_000, 120_000];

/** @param {() => unknown} look called when titles may have changed */
export function watchForTitles(look) {
  /** @type {number[]} */
  let timers = [];

  async function lookLater() {
    const model = await getJson("model").catch(() => null);
    for (const timer of timers) clearTimeout(timer);
    timers = model?.reflection ? LOOK_AFTER_MS.map((delay) => setTimeout(() => document.hidden || look(), delay)) : [];
  }

  onSignal("exchanged", lookLater);
  onSignal("wrote", (path) => /^problems\/|\/feedback$/.test(path) && lookLater());
  document.addEventListener("visibilitychange", () => document.hidden || look());
}
