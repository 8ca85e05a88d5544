import { byId, textElement } from "./dom.js";
import { tabStore } from "./storage.js";

const SHOWN_MS = 4000;
const READING_MS_PER_CHAR = 40;

/** Show, and speak, a short message that needs no answer. It replaces the one before. @param {string} text */
export function toast(text) {
  const message = textElement("p", text, "toast");
  byId("toasts").replaceChildren(message);
  setTimeout(() => message.remove(), SHOWN_MS + text.length * READING_MS_PER_CHAR);
}

/** Keep a message for the page that this tab is about to open. @param {string} text */
export const carryToast = (text) => tabStore.set("toast", text);

export function showCarriedToast() {
  const text = tabStore.get("toast");
  tabStore.set("toast", null);
  if (text) toast(text);
}
