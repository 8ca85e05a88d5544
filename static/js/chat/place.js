/** What the chat shows. It lives in the address, so each tab has its own, and Back and links work. */
import { learnerStore } from "../identity.js";
import { conversationAddress, INCOGNITO } from "../navigation.js";
import { signal } from "../signals.js";

/** @typedef {{conversation: string | null, exchange?: string | null, incognito?: boolean, course?: string | null}} Place */

/** @param {string} address @returns {Place} */
export function placeAt(address) {
  const query = new URL(address, location.href).searchParams;
  if (query.has("incognito")) return { conversation: null, incognito: true };
  return { conversation: query.get("conversation") || null, exchange: query.get("exchange"), course: query.get("course") };
}

export const place = {
  /** A new tab continues the latest conversation. @returns {Place} */
  get: () =>
    location.search || history.state ? placeAt(location.href) : { conversation: learnerStore.get("conversation") },

  /** Whether a link led here, as opposed to a reload. */
  wasLinkedTo: () => Boolean(location.search) && !history.state,

  /** @param {Place} place */
  set({ conversation, incognito = false }) {
    const address = incognito ? INCOGNITO : conversation ? conversationAddress(conversation) : "/";
    history.replaceState({ conversation }, "", address);
    if (!incognito) learnerStore.set("conversation", conversation);
    signal("opened", { conversation, incognito });
  },

  /** Move on to a new history entry, leaving the open conversation one step back. */
  leave: () => history.pushState({ conversation: null }, "", "/"),

  /** @param {(place: Place) => void} listener */
  onChange(listener) {
    addEventListener("popstate", ({ state }) => state && listener(placeAt(location.href)));
  },
};
