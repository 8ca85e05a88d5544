/** Sends files one after another, each with a row that shows how far it is and what came of it. */
import { announce } from "../announcer.js";
import { Problem, request } from "../api.js";
import { counted } from "../counted.js";
import { coursePath } from "../course/frame.js";
import { fromTemplate } from "../dom.js";
import { readEvents } from "../event-stream.js";
import { sizeOf } from "./wording.js";

/** @typedef {import("./dropping.js").Chosen & {releaseAt?: string | null, afterwards?: () => Promise<unknown>}} Upload */
/** @typedef {Record<string, any>} Row */

// Each stage's words, and where it begins and ends as a share of one file's time.
/** @type {Record<string, [string, number, number]>} */
const STAGES = { reading: ["Reading", 0, 0.15], indexing: ["Making it searchable", 0.15, 0.95], storing: ["Saving", 0.95, 1] };
const NAMED_SKIPS = 3;

/** @param {Row} row @param {import("./types.js").Progress} progress */
function showProgress(row, { name, stage, done, total, file, files }) {
  const [words, from, to] = STAGES[stage];
  row.bar.value = (file - 1 + from + (total ? ((to - from) * done) / total : 0)) / files;
  const which = files > 1 ? `File ${file} of ${files}, ${name}: ` : "";
  row.state.textContent = `${which}${words}… ${Math.floor(100 * row.bar.value)}%`;
}

/** @param {import("./types.js").Added} outcome */
function summary({ materials, skipped }) {
  const replaced = materials.filter((one) => one.replaced).length;
  const added = materials.length - replaced;
  const others = skipped.length > NAMED_SKIPS ? ` and ${counted(skipped.length - NAMED_SKIPS, "other")}` : "";
  return [
    added && `Added ${counted(added, "file")}.`,
    replaced && `Replaced ${counted(replaced, "file")}.`,
    skipped.length && `Passed over pictures, data and empty files: ${skipped.slice(0, NAMED_SKIPS).join(", ")}${others}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

/** @param {Upload} upload @param {Row} row @param {AbortSignal} signal @returns {Promise<import("./types.js").Added>} */
async function send({ name, file, releaseAt }, row, signal) {
  const body = new FormData();
  body.set("name", name);
  if (releaseAt) body.set("release_at", releaseAt);
  body.set("file", file);
  const response = await request(`${coursePath}/materials`, { method: "POST", body, accept: "text/event-stream", signal });
  for await (const { name: kind, data } of readEvents(response)) {
    if (kind === "progress") showProgress(row, data);
    else if (kind === "done") return data;
    else if (kind === "error") throw new Problem(data);
  }
  throw new Problem({ detail: "The connection was lost before it was added." });
}

/**
 * @param {HTMLElement} list
 * @param {{mostBytes: () => number, changed: () => unknown, refocus: () => void}} page
 * @returns {(upload: Upload) => void} queues one
 */
export function uploadsIn(list, { mostBytes, changed, refocus }) {
  let queue = Promise.resolve();
  let unfinished = 0;
  window.addEventListener("beforeunload", (event) => unfinished && event.preventDefault());

  /** @param {Row} row */
  function remove(row) {
    if (row.root.contains(document.activeElement)) refocus();
    row.root.remove();
  }

  /** @param {Upload} upload @param {Row} row @param {AbortSignal} signal */
  async function run(upload, row, signal) {
    row.state.textContent = "Sending…";
    row.bar.hidden = false;
    try {
      if (upload.file.size > mostBytes()) {
        throw new Problem({ status: 413, detail: `This file is larger than the ${sizeOf(mostBytes())} that can be sent at once.` });
      }
      const outcome = await send(upload, row, signal);
      row.state.textContent = summary(outcome);
      row.fault.textContent = outcome.failed.map(({ name, reason }) => `${name}: ${reason}`).join("\n");
      announce(`${upload.name}: ${row.state.textContent}`);
      await upload.afterwards?.();
      // A new file's place in the list says all that there is to say.
      const [only, ...more] = outcome.materials;
      if (!(more.length || only.replaced || outcome.failed.length || outcome.skipped.length)) remove(row);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      row.state.textContent = "Not added";
      row.fault.textContent = error.message;
      row.retry.hidden = error.status === 400 || error.status === 413;
    } finally {
      row.bar.hidden = true;
      row.close.setAttribute("aria-label", `Dismiss ${upload.name}`);
    }
    await changed();
  }

  return function add(upload) {
    const row = fromTemplate("upload-template");
    const stop = new AbortController();
    row.name.textContent = upload.name;
    row.bar.setAttribute("aria-label", `Adding ${upload.name}`);
    row.close.setAttribute("aria-label", `Cancel ${upload.name}`);
    row.close.addEventListener("click", () => {
      stop.abort();
      remove(row);
    });
    row.retry.addEventListener("click", () => {
      remove(row);
      add(upload);
    });
    list.append(row.root);
    unfinished += 1;
    queue = queue
      .then(() => (stop.signal.aborted ? undefined : run(upload, row, stop.signal)))
      .catch(reportError)
      .finally(() => {
        unfinished -= 1;
      });
  };
}
