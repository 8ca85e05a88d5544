/** On a narrow screen the sidebar is a modal drawer: the focus goes in, stays in, and comes back. */
import { byId } from "../dom.js";

// The width at which sidebar.css makes it a drawer.
const narrow = matchMedia("(max-width: 52rem)");
const sidebar = byId("sidebar");
const opener = byId("open-sidebar");

const isOpen = () => sidebar.hasAttribute("data-open");

/** @param {boolean} open */
function setOpen(open) {
  sidebar.toggleAttribute("data-open", open);
  sidebar.role = open ? "dialog" : null;
  sidebar.ariaModal = open ? "true" : null;
  opener.setAttribute("aria-expanded", String(open));
  for (const behind of document.querySelectorAll(".topbar, .page, .skip-link")) behind.toggleAttribute("inert", open);
  (open ? byId("close-sidebar") : opener).focus();
}

export function closeDrawer() {
  if (isOpen()) setOpen(false);
}

opener.addEventListener("click", () => setOpen(true));
byId("close-sidebar").addEventListener("click", closeDrawer);
byId("sidebar-backdrop").addEventListener("click", closeDrawer);
narrow.addEventListener("change", closeDrawer);
// Before the link acts, since what it opens cannot take the focus while it is inert.
sidebar.addEventListener("click", (/** @type {any} */ { target }) => target.closest("a") && closeDrawer(), true);
document.addEventListener("keydown", (event) => {
  if (event.key === "Escape" && !event.defaultPrevented && !document.querySelector("dialog[open]")) closeDrawer();
});
