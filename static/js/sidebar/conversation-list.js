/** The learner's conversations, latest first, a page at a time. */
import { announce } from "../announcer.js";
import { getJson, Problem } from "../api.js";
import { byId, fromTemplate } from "../dom.js";
import { currentLearner } from "../identity.js";
import { ArrowKeys } from "./arrow-keys.js";
import { conversationRow } from "./conversation-row.js";
import { periodOf } from "./periods.js";

const TYPING_PAUSE_MS = 200;

export class ConversationList {
  #groups = byId("conversation-groups");
  #search = byId("conversation-search");
  #status = byId("conversation-status");
  #more = byId("more-conversations");
  /** @type {string | null} */
  #next = null;
  /** @type {string | null} */
  #open = null;
  // Counts requests, so that a slow answer cannot overwrite a later one.
  #latest = 0;
  #loading = false;
  #timer = 0;
  #firstPage = "";
  #keys = new ArrowKeys(this.#groups);
  #isBehind = false;

  constructor() {
    this.#search.addEventListener("input", () => {
      clearTimeout(this.#timer);
      this.#timer = setTimeout(async () => {
        await this.reload();
        announce(this.#status.textContent || "The list of conversations is updated.");
      }, TYPING_PAUSE_MS);
    });
    this.#more.addEventListener("click", async () => {
      const shown = this.#next ? this.#links().length : 0;
      await this.#load(this.#next);
      this.#links()[shown]?.focus();
    });
    // Scrolling to the end loads more, but not for the keyboard, whose focus would be left behind.
    new IntersectionObserver((entries) => {
      const isWanted = entries.at(-1)?.isIntersecting && document.activeElement !== this.#more;
      if (isWanted && this.#next && !this.#loading) this.#load(this.#next);
    }).observe(this.#more);
  }

  reload() {
    return this.#load(null);
  }

  /** Catch up with titles that changed in the background, unless the learner is using the list. */
  async refresh() {
    if (!currentLearner() || this.#search.value.trim()) return;
    const page = await getJson("conversations").catch(() => null);
    const isInUse = this.#groups.querySelector("[data-renaming]") || this.#groups.parentElement.scrollTop > 0;
    if (page && !isInUse && JSON.stringify(page.conversations) !== this.#firstPage) await this.reload();
  }

  /** @param {string | null} id */
  markOpen(id) {
    this.#open = id;
    for (const link of this.#links()) link.ariaCurrent = link.dataset.id === id ? "page" : null;
    this.#keys.update();
  }

  /** @returns {HTMLElement[]} */
  #links() {
    return [...this.#groups.querySelectorAll("a[data-id]")];
  }

  /** @param {string | null} cursor */
  async #load(cursor) {
    const turn = ++this.#latest;
    const q = this.#search.value.trim();
    const query = new URLSearchParams({ ...(q && { q }), ...(cursor && { cursor }) });
    let page = { conversations: [], next: null };
    let failure = null;
    this.#loading = true;
    try {
      if (currentLearner() !== null) page = await getJson(`conversations?${query}`);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      // Someone who is not let in has nothing to list; the chat tells them why.
      if (error.status !== 401 && error.status !== 403) failure = error;
    }
    if (turn !== this.#latest) return;
    this.#loading = false;
    if (!cursor) this.#isBehind = Boolean(currentLearner() && this.#groups.querySelector("[data-renaming]"));
    if (!cursor && this.#isBehind) return;
    this.#next = failure ? cursor : page.next;
    this.#more.hidden = !failure && !page.next;
    this.#more.textContent = failure ? "Try again" : "Show more";
    if (failure) this.#status.textContent = `Conversations could not be loaded. ${failure.message}`;
    else this.#show(page.conversations, !cursor);
  }

  /** @param {import("../types.js").Conversation[]} conversations @param {boolean} fromTheTop */
  #show(conversations, fromTheTop) {
    const focused = this.#links().find((link) => link.closest("li")?.contains(document.activeElement));
    if (fromTheTop) this.#groups.replaceChildren();
    if (fromTheTop) this.#firstPage = JSON.stringify(conversations);
    for (const conversation of conversations) {
      const row = conversationRow(conversation, () => this.#remove(row), () => this.#isBehind && this.reload());
      this.#listFor(periodOf(new Date(conversation.updated_at), new Date())).append(row);
    }
    if (focused && fromTheTop) this.#links().find((link) => link.dataset.id === focused.dataset.id)?.focus();
    this.markOpen(this.#open);
    this.#explainIfEmpty();
  }

  /** @param {string} period @returns {HTMLElement} */
  #listFor(period) {
    const last = this.#groups.lastElementChild;
    if (last?.querySelector("h2").textContent === period) return last.querySelector("ul");
    const group = fromTemplate("conversation-group-template");
    group.period.textContent = period;
    this.#groups.append(group.root);
    return group.rows;
  }

  /** @param {HTMLElement} row */
  #remove(row) {
    if (!row.isConnected) return void this.reload();
    const position = this.#links().findIndex((link) => row.contains(link));
    (row.parentElement?.children.length === 1 ? row.closest(".conversation-group") : row)?.remove();
    const links = this.#links();
    (links[position] ?? links.at(-1) ?? byId("new-conversation")).focus();
    this.#keys.update();
    this.#explainIfEmpty();
  }

  #explainIfEmpty() {
    const reason = this.#search.value.trim() ? "No conversation matches." : "Your conversations will appear here.";
    const end = this.#search.value.trim() && !this.#next ? "That is every conversation with these words, and those closest in meaning." : "";
    this.#status.textContent = this.#groups.hasChildNodes() || this.#next ? end : reason;
  }
}
