/** Files that are chosen, dropped or pasted are read by the server, and become chips of the message. */
import { announce } from "../announcer.js";
import { Problem, request } from "../api.js";
import { byId } from "../dom.js";
import { jsonOf } from "../http.js";
import { admit } from "./access.js";
import { isPicture } from "./message.js";
import { hold, MAX_PICTURES } from "./pictures.js";

// As the server reads.
const MAX_FILES = 20;
const MAX_MB = 20;

const refusal = (detail) => new Problem({ detail });

/** Nothing is stored. @param {ArrayBuffer} content @param {Record<string, any>} query @param {AbortSignal} [signal] */
export async function readOnServer(content, query, signal) {
  await admit();
  return jsonOf(await request(`attachments?${new URLSearchParams(query)}`, { method: "POST", body: new Blob([content]), signal }));
}

/** Word and spreadsheets add a picture of the text. A file manager adds the files' names as text. */
function isPastedText(clipboard) {
  const names = [...clipboard.files].map(({ name }) => name);
  const lines = clipboard.getData("text/plain").split(/[\r\n]+/).filter((line) => line.trim());
  return lines.some((line) => !names.some((name) => line.endsWith(name)));
}

/** @param {import("./composer.js").Composer} composer @param {import("./banner.js").Banner} banner */
export function acceptFiles(composer, banner) {
  const chat = byId("chat");
  const chooser = byId("file-chooser");
  const { tray } = composer;
  // One at a time: each may take only the room that the last has left.
  let queue = Promise.resolve();

  async function read(file, signal, range, replaced) {
    if (!replaced && tray.attached.length >= MAX_FILES) throw refusal(`A message takes up to ${MAX_FILES} files.`);
    if (file.size > MAX_MB << 20) throw refusal(`This file is larger than the ${MAX_MB} MB that can be read.`);
    const content = await file.arrayBuffer().catch(() => {
      throw refusal("It could not be read. If it is a folder, attach the files in it.");
    });
    const room = Math.max(0, composer.room + [...(replaced ?? "")].length);
    const query = { name: file.name.normalize(), room, ...range };
    const { text, picture, warnings, portion } = await readOnServer(content, query, signal);
    if (signal.aborted) return;
    if (picture && tray.attached.filter(isPicture).length >= MAX_PICTURES) {
      throw refusal(`A message takes up to ${MAX_PICTURES} pictures.`);
    }
    if (picture) hold(picture);
    tray.add(text, { warnings, portion, onChoose: (chosen) => attach([file], chosen, text) }, replaced);
    announce([`Attached ${file.name}.`, ...warnings].join(" "));
  }

  /** @param {File[]} files @param {import("./chips.js").Range} [range] @param {string} [replaced] */
  function attach(files, range, replaced) {
    const refusals = [];
    banner.hide();
    composer.focus();
    for (const file of files) {
      const reading = new AbortController();
      const end = tray.wait(file.name, () => reading.abort());
      const explain = (error) => {
        if (!(error instanceof Problem)) return reportError(error);
        if (reading.signal.aborted) return;
        refusals.push(`${file.name}: ${error.message}`);
        banner.fail("Not attached", refusal(refusals.join(" ")));
      };
      queue = queue.then(() => read(file, reading.signal, range, replaced).catch(explain).finally(end));
    }
  }

  /** Dragged text is left to the browser. @param {DragEvent} event */
  const hasFiles = (event) => Boolean(event.dataTransfer?.types.includes("Files"));

  byId("attach").addEventListener("click", () => chooser.click());
  chooser.addEventListener("change", () => {
    attach([...chooser.files]);
    // So that choosing the same file again is a change too.
    chooser.value = "";
  });
  addEventListener("paste", (event) => {
    const isElsewhere = event.target.id !== "message" && event.target.closest?.("input, textarea, [contenteditable]");
    if (isElsewhere || !event.clipboardData?.files.length || isPastedText(event.clipboardData)) return;
    event.preventDefault();
    attach([...event.clipboardData.files]);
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
