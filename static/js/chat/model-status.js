/** Names the model, and shows its progress until it is ready. */
import { announce } from "../announcer.js";
import { getJson } from "../api.js";
import { byId, textElement } from "../dom.js";

const POLL_MS = 1000;
const POLL_AFTER_FAILURE_MS = 5000;

const HEADLINES = {
  downloading: "Downloading the model",
  converting: "Preparing the model",
  starting: "Starting the model",
  failed: "The model could not start",
};

export class ModelStatus {
  #banner = byId("model-banner");
  #advice = textElement("details", "", "model-note");
  #adviceText = textElement("p", "");
  #timer = 0;

  constructor() {
    this.#advice.append(textElement("summary", "There is a better built-in model"), this.#adviceText);
  }

  async refresh() {
    /** @type {import("../types.js").Model | null} */
    const model = await getJson("model").catch(() => null);
    if (model) this.#show(model);
    clearTimeout(this.#timer);
    if (model?.state === "ready") return;
    const isComing = model && model.state !== "failed";
    this.#timer = setTimeout(() => this.refresh(), isComing ? POLL_MS : POLL_AFTER_FAILURE_MS);
  }

  /** @param {import("../types.js").Model} model */
  #show({ name, built_in, state, detail, progress, advice }) {
    byId("model-note").textContent = built_in
      ? `${name} is a small built-in model and makes mistakes. Test what it tells you.`
      : `Replies come from ${name}. Test what it tells you.`;
    this.#advise(advice);
    if (state === "ready" && !this.#banner.hidden) announce("The model is ready.");
    this.#banner.hidden = state === "ready";
    if (state === "ready") return;

    this.#banner.dataset.tone = state === "failed" ? "failure" : "";
    // A live region: writing the same words again would have them spoken at every poll.
    const headline = byId("model-state");
    if (headline.textContent !== HEADLINES[state]) headline.textContent = HEADLINES[state];
    const percent = progress === null || state === "failed" ? "" : `${Math.floor(progress * 100)}%`;
    byId("model-detail").textContent = [percent, detail].filter(Boolean).join(" · ");
    const bar = byId("model-progress");
    bar.hidden = state === "failed";
    if (progress === null) bar.removeAttribute("value");
    else bar.value = progress;
  }

  /** Folded, since only whoever runs the server can act on it. @param {string} advice */
  #advise(advice) {
    this.#adviceText.textContent = advice;
    if (advice && !this.#advice.isConnected) byId("model-note").after(this.#advice);
    if (!advice) this.#advice.remove();
  }
}
