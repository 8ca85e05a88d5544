/**
 * Show the `[data-tab]` that the address's fragment names, so that tabs can be linked to and Back works.
 * @param {HTMLElement} root holds the tabs and their `.tabs` links
 * @param {string} usual shown when the fragment names none
 */
export function showTab(root, usual) {
  const tabs = /** @type {HTMLElement[]} */ ([...root.querySelectorAll("[data-tab]")]);
  const named = location.hash.slice(1);
  // Another fragment, such as the skip link's, leaves the tab as it is.
  const otherwise = (named && root.dataset.current) || usual;
  const current = tabs.some((tab) => tab.dataset.tab === named) ? named : otherwise;
  root.dataset.current = current;
  for (const tab of tabs) tab.hidden = tab.dataset.tab !== current;
  for (const link of root.querySelectorAll(".tabs a")) {
    if (link.getAttribute("href") === `#${current}`) link.setAttribute("aria-current", "true");
    else link.removeAttribute("aria-current");
  }
  return current;
}
