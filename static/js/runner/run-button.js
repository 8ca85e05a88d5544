/** The Run button of a code block. */
import { byId, fromTemplate } from "../dom.js";
import { signal } from "../signals.js";
import { runnable } from "./languages.js";

/** @param {Element} pre @returns {HTMLElement[]} none, unless this page can run the block's language */
export function runButtonFor(pre) {
  const language = runnable(pre.parentElement?.dataset.language ?? "");
  if (!language || !byId("scratchpad")) return [];
  const { root } = fromTemplate("run-button-template");
  root.addEventListener("click", () => signal("run", { language, block: pre.parentElement }));
  return [root];
}
