/** Which memory or problem is open. It lives in the address, so it can be linked to and Back works. */

export const openId = () => new URLSearchParams(location.search).get("open");

export const openProblemId = () => new URLSearchParams(location.search).get("problem");

/** The fragment keeps the section to come back to. @param {Record<string, string>} opened */
const addressOf = (opened) => `?${new URLSearchParams(opened)}${location.hash}`;

/** Make a link open a memory without loading the page again. @param {HTMLAnchorElement} link @param {string} id */
export const linkToMemory = (link, id) => linkTo(link, { open: id });

/** @param {HTMLAnchorElement} link @param {string} id */
export const linkToProblem = (link, id) => linkTo(link, { problem: id });

/** @param {HTMLAnchorElement} link @param {Record<string, string>} opened */
function linkTo(link, opened) {
  link.href = addressOf(opened);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(addressOf(opened));
  });
}

/** The section that it was opened from, but of the two lists, the one that it is in. */
function overviewAddress() {
  const isFromList = ["", "#problems", "#exchanges"].includes(location.hash);
  return location.pathname + (isFromList ? (openId() ? "#exchanges" : "#problems") : location.hash);
}

export const closeMemory = () => go(overviewAddress());

/** Close a deleted memory, so that Back does not lead to it. */
export function dropMemory() {
  history.replaceState(history.state, "", overviewAddress());
  dispatchEvent(new Event("meno:moved"));
}

/** @param {string} address */
function go(address) {
  history.pushState(history.state, "", address);
  dispatchEvent(new Event("meno:moved"));
}

/** @param {() => void} listener */
export function onMove(listener) {
  for (const name of ["popstate", "meno:moved"]) addEventListener(name, listener);
}
