/** One conversation in the sidebar: open, rename, delete. */
import { send } from "../api.js";
import { attempt, unlessMissing } from "../attempt.js";
import { confirmAction } from "../dialog.js";
import { fromTemplate } from "../dom.js";
import { drafts } from "../drafts.js";
import { conversationAddress, linkToChat } from "../navigation.js";
import { showText } from "../plain-text.js";
import { signal } from "../signals.js";
import { toast } from "../toast.js";
import { markIfAnswered } from "./courses-entry.js";
import { showProblems } from "./problem-rows.js";

/**
 * @param {import("../types.js").Conversation} conversation @param {() => void} onDeleted
 * @returns {HTMLElement}
 */
export function conversationRow({ id, title, problems }, onDeleted, onRenamed) {
  const { root, row, mark, others, link, field, rename, remove } = fromTemplate("conversation-row-template");
  const path = `conversations/${encodeURIComponent(id)}`;

  /** @param {string} text */
  function showTitle(text) {
    link.title = text || "Untitled";
    showText(link, link.title);
    rename.ariaLabel = `Rename ${link.textContent}`;
    remove.ariaLabel = `Delete ${link.textContent}`;
  }

  /** @param {boolean} renaming */
  function setRenaming(renaming) {
    row.toggleAttribute("data-renaming", renaming);
    if (!renaming) return;
    field.value = title;
    field.focus();
    field.select();
  }

  async function saveTitle() {
    if (!row.hasAttribute("data-renaming")) return;
    setRenaming(false);
    const wanted = field.value.trim();
    if (wanted && wanted !== title) {
      showTitle(wanted);
      if (await attempt("Not renamed", send("PATCH", path, { title: wanted }))) title = wanted;
      showTitle(title);
    }
    onRenamed();
  }

  rename.addEventListener("click", () => setRenaming(true));
  field.addEventListener("blur", () => document.hasFocus() && saveTitle());
  field.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
    if (event.isComposing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    if (event.key === "Escape") field.value = title;
    saveTitle();
    link.focus();
  });
  remove.addEventListener("click", async () => {
    const text = `“${link.textContent}” will be deleted, and its memories go too, even pinned ones, with their review cards and the notes taken from them. This cannot be undone.`;
    if (!(await confirmAction({ title: "Delete this conversation?", text, action: "Delete", danger: true }))) return;
    if (!(await attempt("Not deleted", send("DELETE", path).catch(unlessMissing)))) return;
    drafts.discard(id);
    onDeleted();
    signal("deleted", id);
    toast("Conversation deleted.");
  });

  link.dataset.id = id;
  linkToChat(link, conversationAddress(id));
  showTitle(title);
  markIfAnswered(link);
  showProblems({ mark, others }, { id, title, problems });
  return root;
}
