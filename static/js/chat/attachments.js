/** Source files, chosen or dropped, go into the message box, where the learner sees all that will be sent. */
import { announce } from "../announcer.js";
import { Problem } from "../api.js";
import { byId } from "../dom.js";
import { readSourceFile, tooLong, UnusableFile } from "./source-file.js";

/** @param {import("./composer.js").Composer} composer @param {import("./banner.js").Banner} banner */
export function acceptFiles(composer, banner) {
  const chat = byId("chat");
  const chooser = byId("file-chooser");

  /** @param {File[]} files */
  async function attach(files) {
    const refusals = [];
    banner.hide();
    for (const file of files) {
      try {
        const block = await readSourceFile(file, composer.maxChars);
        if (!composer.append(block)) throw tooLong(file.name, composer.maxChars);
        announce(`Attached ${file.name}.`);
      } catch (error) {
        if (!(error instanceof UnusableFile)) throw error;
        refusals.push(error.message);
      }
    }
    if (refusals.length) banner.fail("Not attached", new Problem({ detail: refusals.join(" ") }));
    composer.focus();
  }

  /** Dragged text is left to the browser. @param {DragEvent} event */
  const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

  byId("attach").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    attach([...chooser.files]);
    // So that choosing the same file again is a change too.
    chooser.value = "";
  });
  addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    chat.toggleAttribute("data-dropping", true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || chat.removeAttribute("data-dropping"));
  addEventListener("drop", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    chat.removeAttribute("data-dropping");
    attach([...(event.dataTransfer?.files ?? [])]);
  });
}
