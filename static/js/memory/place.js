/** Which memory is open. It lives in the address, so it can be linked to and Back works. */

export const openId = () => new URLSearchParams(location.search).get("open");

/** The fragment keeps the section to come back to. @param {string} id */
const addressOf = (id) => `?${new URLSearchParams({ open: id })}${location.hash}`;

/** Make a link open a memory without loading the page again. @param {HTMLAnchorElement} link @param {string} id */
export function linkToMemory(link, id) {
  link.href = addressOf(id);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(addressOf(id));
  });
}

export const closeMemory = () => go(location.pathname + location.hash);

/** Close a deleted memory, so that Back does not lead to it. */
export function dropMemory() {
  history.replaceState(null, "", location.pathname + location.hash);
  dispatchEvent(new Event("meno:moved"));
}

/** @param {string} address */
function go(address) {
  history.pushState(null, "", address);
  dispatchEvent(new Event("meno:moved"));
}

/** @param {() => void} listener */
export function onMove(listener) {
  for (const name of ["popstate", "meno:moved"]) addEventListener(name, listener);
}
