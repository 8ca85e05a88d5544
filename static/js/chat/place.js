/** Which conversation is open. It lives in the history entry, so each tab has its own and Back works. */
import { browserStore } from "../storage.js";

export const place = {
  /** A new tab continues the latest conversation. @returns {string | null} */
  get: () => (history.state ? history.state.conversation : browserStore.get("conversation")),

  /** @param {string | null} conversation */
  set(conversation) {
    history.replaceState({ conversation }, "");
    browserStore.set("conversation", conversation);
  },

  /** Move on to a new history entry, leaving the open conversation one step back. */
  leave: () => history.pushState({ conversation: null }, ""),

  /** @param {(conversation: string | null) => void} listener */
  onChange(listener) {
    addEventListener("popstate", ({ state }) => state && listener(state.conversation));
  },
};
