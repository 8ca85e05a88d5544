/** The light and dark toggle. Choosing what the system prefers goes back to following the system. */
import { byId } from "./dom.js";
import { browserStore } from "./storage.js";

const root = document.documentElement;
const toggle = byId("theme-toggle");
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const systemTheme = () => (prefersDark.matches ? "dark" : "light");
const otherTheme = () => ((root.dataset.theme ?? systemTheme()) === "dark" ? "light" : "dark");

function label() {
  toggle.toggleAttribute("data-dark", otherTheme() === "light");
  toggle.title = `Switch to the ${otherTheme()} theme`;
  toggle.setAttribute("aria-label", toggle.title);
}

toggle.addEventListener("click", () => {
  const theme = otherTheme();
  if (theme === systemTheme()) delete root.dataset.theme;
  else root.dataset.theme = theme;
  browserStore.set("theme", root.dataset.theme ?? null);
  label();
});
prefersDark.addEventListener("change", label);
label();
