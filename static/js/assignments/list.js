/** The list of a course's assignments, and what its instructors do from there. */
import { onPress } from "../account/forms.js";
import { Problem, send } from "../api.js";
import { counted } from "../counted.js";
import { confirmAction } from "../dialog.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { addressOf, assignmentRow } from "./rows.js";
import { unsaved } from "./unsaved.js";

/** @typedef {import("./types.js").Listed} Listed */

export class AssignmentList {
  /** @type {HTMLElement} */
  #root = byId("assignments");
  #parts = partsOf(this.#root);
  #path;
  #reload;
  #publish;

  /** @param {string} path below `/api/` @param {() => Promise<void>} reload @param {(id: string) => void} publish by way of the form, which checks it */
  constructor(path, reload, publish) {
    const { upload, file } = this.#parts;
    this.#path = path;
    this.#reload = reload;
    this.#publish = publish;
    upload.addEventListener("click", () => file.click());
    file.addEventListener("change", () => {
      this.#upload([...file.files]);
      file.value = "";
    });
  }

  /** @param {Listed[]} assignments @param {import("../course/types.js").Course} course */
  show(assignments, { role, archived_at }) {
    const { tools, rows, none, heading, refused } = this.#parts;
    const teaches = role === "instructor";
    const losesFocus = this.#root.hidden || rows.contains(document.activeElement);
    for (const text of this.#root.querySelectorAll("p[data-for]")) text.toggleAttribute("hidden", text.getAttribute("data-for") !== role);
    if (this.#root.hidden) refused.textContent = "";
    tools.hidden = !teaches || Boolean(archived_at);
    none.hidden = assignments.length > 0;
    rows.replaceChildren();
    for (const assignment of assignments) {
      const row = rows.appendChild(assignmentRow(assignment, teaches));
      if (teaches) row.append(this.#actions(assignment, Boolean(archived_at)));
    }
    this.#root.hidden = false;
    if (losesFocus) heading.focus();
  }

  /** @param {Listed} assignment @param {boolean} isArchived */
  #actions(assignment, isArchived) {
    const { id, title, state } = assignment;
    const { root, ...buttons } = fromTemplate("actions-template");
    const path = `${this.#path}/${id}`;
    for (const button of Object.values(buttons)) {
      button.ariaLabel = `${button.title || button.textContent}: ${title}`;
      button.hidden = isArchived && button !== buttons.download;
    }
    buttons.try.href = addressOf(assignment);
    buttons.edit.href = `#edit-${id}`;
    buttons.download.href = `/api/${path}/file`;
    buttons[state === "published" ? "publish" : "withdraw"].hidden = true;
    buttons.publish.addEventListener("click", () => this.#publish(id));
    onPress(buttons.withdraw, async () => {
      await send("POST", `${path}/withdraw`);
      toast("Withdrawn. Learners no longer see it, and their results are kept.");
      await this.#reload();
    });
    onPress(buttons.delete, async () => {
      const text = "Its results leave the class view, and this cannot be undone. To hide it and keep them, withdraw it instead.";
      if (!(await confirmAction({ title: `Delete “${title}”?`, text, action: "Delete", danger: true }))) return;
      await send("DELETE", path);
      unsaved.set(id, null);
      await this.#reload();
    });
    return root;
  }

  /** @param {File[]} files */
  async #upload(files) {
    const query = new URLSearchParams({ timezone: Intl.DateTimeFormat().resolvedOptions().timeZone });
    const faults = [];
    let drafts = 0;
    for (const file of files) {
      try {
        const { assignments, left_out } = await send("POST", `${this.#path}/upload?${query}`, file);
        drafts += assignments.length;
        if (left_out.length) faults.push(`${file.name}: left out ${left_out.join(", ")}. Predicting and ordering cannot be assignments.`);
      } catch (error) {
        if (!(error instanceof Problem)) throw error;
        const place = error.field && error.field !== "file" && !error.message.startsWith(error.field) ? `, ${error.field}` : "";
        faults.push(`${file.name}${place}: ${error.message}`);
      }
    }
    this.#parts.refused.textContent = faults.join("\n");
    if (drafts) toast(`Added ${counted(drafts, "draft")}. Learners see nothing until you publish.`);
    await this.#reload();
  }
}
