/** The one message above the composer: what failed or changed, and what to do about it. */
import { byId, partsOf } from "../dom.js";

export class Banner {
  #root = byId("banner");
  #parts = partsOf(this.#root);
  /** @type {(() => void) | undefined} */
  #action;

  /** @param {() => void} onClosed moves the focus on, since the pressed button is gone */
  constructor(onClosed) {
    const close = () => {
      this.hide();
      onClosed();
    };
    this.#parts.dismiss.addEventListener("click", close);
    this.#parts.action.addEventListener("click", () => {
      close();
      this.#action?.();
    });
  }

  /** @param {string} title @param {import("../api.js").Problem} problem @param {() => void} [retry] */
  fail(title, { message, retryAfter, quota }, retry) {
    // The server's own sentence often names the wait already, and waiting frees no storage.
    const wait = retryAfter && quota !== "storage" && !/\d+ (second|minute|hour)/.test(message) ? ` Try again ${after(retryAfter)}.` : "";
    this.inform(title, message + wait, "Retry", retry);
    this.#root.dataset.tone = "failure";
  }

  /** @param {string} title @param {string} detail @param {string} label @param {() => void} [action] */
  inform(title, detail, label, action) {
    delete this.#root.dataset.tone;
    this.#root.hidden = false;
    this.#parts.title.textContent = title;
    this.#parts.detail.textContent = detail;
    this.#parts.action.textContent = label;
    this.#parts.action.hidden = !action;
    this.#action = action;
  }

  hide() {
    this.#root.hidden = true;
  }
}

/** @param {number} seconds */
function after(seconds) {
  const relative = new Intl.RelativeTimeFormat("en");
  if (seconds < 90) return relative.format(Math.ceil(seconds), "second");
  if (seconds < 90 * 60) return relative.format(Math.ceil(seconds / 60), "minute");
  return relative.format(Math.ceil(seconds / 3600), "hour");
}
