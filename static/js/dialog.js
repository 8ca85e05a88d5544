/** Asking before something that cannot be undone. */
import { byId, partsOf } from "./dom.js";

/**
 * @param {{title: string, text: string, action: string, danger?: boolean}} question `action` labels the button
 * @returns {Promise<boolean>} false after Cancel or Escape
 */
export function confirmAction({ title, text, action, danger = false }) {
  /** @type {HTMLDialogElement} */
  const dialog = byId("confirm");
  if (dialog.open) return Promise.resolve(false);
  const parts = partsOf(dialog);
  parts.title.textContent = title;
  parts.text.textContent = text;
  parts.action.textContent = action;
  parts.action.className = `button ${danger ? "button-danger" : "button-primary"}`;
  // Escape leaves the previous answer in place.
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "confirmed"), { once: true });
  });
}
