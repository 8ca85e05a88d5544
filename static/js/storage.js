/** JSON values in web storage. When storage is blocked or full the page works on, and only forgets. */

/** @param {"localStorage" | "sessionStorage"} area */
function store(area) {
  return {
    /** @returns {string[]} */
    keys() {
      try {
        const ours = Object.keys(window[area]).filter((key) => key.startsWith("meno."));
        return ours.map((key) => key.slice("meno.".length));
      } catch {
        return [];
      }
    },

    /** @param {string} key @returns {any} null when nothing usable is stored */
    get(key) {
      try {
        return JSON.parse(window[area].getItem(`meno.${key}`) ?? "null");
      } catch {
        return null;
      }
    },

    /** @param {string} key @param {unknown} value null removes it */
    set(key, value) {
      try {
        if (value === null) window[area].removeItem(`meno.${key}`);
        else window[area].setItem(`meno.${key}`, JSON.stringify(value));
      } catch {
        // Nothing here is the only copy of something the server acknowledged.
      }
    },
  };
}

export const browserStore = store("localStorage");
export const tabStore = store("sessionStorage");
