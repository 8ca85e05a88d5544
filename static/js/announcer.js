import { byId, textElement } from "./dom.js";

const SPOKEN_WITHIN_MS = 5000;

/** Say something to screen readers. A new element each time, so that a repeat is spoken too. @param {string} text */
export function announce(text) {
  const line = textElement("p", text);
  byId("announcer").append(line);
  setTimeout(() => line.remove(), SPOKEN_WITHIN_MS);
}
