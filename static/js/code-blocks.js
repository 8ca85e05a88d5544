import { copyOnClick } from "./clipboard.js";
import { fromTemplate } from "./dom.js";
import { runButtonFor } from "./runner/run-button.js";

/** Give the server's code blocks their label and buttons. @param {Element} container */
export function equipCodeBlocks(container) {
  for (const pre of container.querySelectorAll(".code-block > pre:first-child")) {
    const bar = fromTemplate("code-bar-template");
    bar.language.textContent = pre.parentElement?.dataset.language || "code";
    copyOnClick(bar.copy, () => pre.textContent ?? "");
    bar.copy.before(...runButtonFor(pre));
    // Long lines scroll sideways, which a keyboard can do only with the focus inside.
    pre.setAttribute("tabindex", "0");
    pre.before(bar.root);
  }
}

/**
 * Put a later state of a code block into the one shown, which keeps its button and its scroll position.
 * @param {Element} shown @param {Element} later
 * @returns {boolean} false if they are not two states of one code block
 */
export function growCodeBlock(shown, later) {
  const language = shown.getAttribute("data-language");
  if (language === null || language !== later.getAttribute("data-language")) return false;
  shown.querySelector("pre")?.replaceChildren(...later.querySelectorAll("code"));
  return true;
}
