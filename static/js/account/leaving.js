/** Leaving nothing of a learner in a browser that someone else may use next. */
import { clearTabs } from "../identity.js";
import { browserStore, tabStore } from "../storage.js";

/** @param {string} farewell shown once the page has loaded again @param {{keepTheme: boolean}} options */
export function leave(farewell, { keepTheme }) {
  clearTabs("/account");
  const theme = keepTheme ? browserStore.get("theme") : null;
  for (const store of [browserStore, tabStore]) {
    for (const key of store.keys()) store.set(key, null);
  }
  browserStore.set("theme", theme);
  tabStore.set("farewell", farewell);
}

/** @returns {string} */
export function takeFarewell() {
  const farewell = tabStore.get("farewell") ?? "";
  tabStore.set("farewell", null);
  return farewell;
}
