/** Editing a question in its place. */
import { byId, fromTemplate } from "../dom.js";
import { Tray } from "./chips.js";
import { join, split } from "./message.js";
import { describeLength, isComposing, isSendKey } from "./typing.js";

/**
 * It stays until it is cancelled or its exchange is replaced, so a failure loses no edit.
 * @param {string} question
 * @param {{onInput: (message: string) => void, onSend: (message: string) => void, onCancel: () => void}} listeners
 * @returns {HTMLFormElement}
 */
export function questionEditor(question, { onInput, onSend, onCancel }) {
  const { root, box, files, length, cancel, resend } = fromTemplate("editor-template");
  const maxChars = Number(byId("message").dataset.maxChars);
  const tray = new Tray(files, changed);
  const message = () => join(box.value, tray.attached);

  function changed() {
    check();
    onInput(message());
  }

  function check() {
    const count = [...message()].length;
    length.textContent = describeLength(count, maxChars);
    resend.disabled = count > maxChars || !message().trim();
  }

  const { words, attached } = split(question);
  box.value = words;
  tray.show(attached);
  box.addEventListener("input", changed);
  cancel.addEventListener("click", onCancel);
  root.addEventListener("submit", (/** @type {Event} */ event) => {
    event.preventDefault();
    if (!resend.disabled) onSend(message());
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
