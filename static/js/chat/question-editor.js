/** Editing a question in its place. */
import { byId, fromTemplate } from "../dom.js";
import { describeLength, isComposing, isSendKey } from "./typing.js";

/**
 * It stays until it is cancelled or its exchange is replaced, so a failure loses no edit.
 * @param {string} question
 * @param {{onInput: (message: string) => void, onSend: (message: string) => void, onCancel: () => void}} listeners
 * @returns {HTMLFormElement}
 */
export function questionEditor(question, { onInput, onSend, onCancel }) {
  const { root, box, length, cancel, resend } = fromTemplate("editor-template");
  const maxChars = Number(byId("message").dataset.maxChars);

  function check() {
    const count = [...box.value].length;
    length.textContent = describeLength(count, maxChars);
    resend.disabled = count > maxChars || !box.value.trim();
  }

  box.value = question;
  box.addEventListener("input", check);
  box.addEventListener("input", () => onInput(box.value));
  cancel.addEventListener("click", onCancel);
  root.addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!resend.disabled) onSend(box.value);
  });
  box.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (isComposing(event)) return;
    if (event.key === "Escape") onCancel();
    if (!isSendKey(event)) return;
    event.preventDefault();
    root.requestSubmit();
  });
  check();
  return root;
}
