import { announce } from "./announcer.js";

const FEEDBACK_MS = 2000;

/** @param {HTMLButtonElement} button holds a `<span>` for its label @param {() => string} readText */
export function copyOnClick(button, readText) {
  const label = /** @type {HTMLElement} */ (button.querySelector("span"));
  let timer = 0;
  button.addEventListener("click", async () => {
    const copied = await copy(readText());
    label.textContent = copied ? "Copied" : "Couldn't copy";
    button.toggleAttribute("data-copied", copied);
    announce(label.textContent);
    clearTimeout(timer);
    timer = setTimeout(() => {
      label.textContent = "Copy";
      button.removeAttribute("data-copied");
    }, FEEDBACK_MS);
  });
}

/** @param {string} text */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // Plain HTTP has no navigator.clipboard.
    return copyBySelection(text);
  }
}

/** @param {string} text */
function copyBySelection(text) {
  const focused = /** @type {HTMLElement | null} */ (document.activeElement);
  const field = Object.assign(document.createElement("textarea"), { value: text, readOnly: true });
  field.className = "visually-hidden";
  // That class collapses white space, and the copy would lose its indentation.
  field.style.whiteSpace = "pre";
  document.body.prepend(field);
  field.select();
  const copied = document.execCommand("copy");
  field.remove();
  focused?.focus({ preventScroll: true });
  return copied;
}
