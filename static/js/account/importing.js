/** Importing a file, with its progress and outcome. */
import { ensureSession, Problem, request } from "../api.js";
import { counted, countedList } from "../counted.js";
import { byId, partsOf, textElement } from "../dom.js";
import { readEvents } from "../event-stream.js";
import { signal } from "../signals.js";
import { prepare } from "./import-files.js";
import { choose, leftOutWords } from "./import-preview.js";
import { offerRetention } from "./imported-retention.js";

/** @typedef {{imported: number, skipped: number, conflicts?: string[], notes: number, cards: number, attempts: number, file_retention_days: number | null, left_out?: import("./import-preview.js").LeftOut}} Outcome */

const MIB = 2 ** 20;
const CONFLICTS_LISTED = 200;
const TRIES_WHILE_BUSY = 6;
const STAGES = {
  unpacking: "Looking for conversations",
  reading: "Reading conversations",
  sorting: "Finding those about programming",
  preparing: "Preparing your choice",
};
const RESUMABLE = "What was added is kept; import the file again to add the rest.";
const WHICH_FILE = "If it came from another chat app, choose the whole zip, or the conversations.json in it.";

const parts = partsOf(byId("import"));
const maxMib = Number(byId("import").dataset.maxMb);

/** @param {number} count */
const exchanges = (count) => counted(count, "exchange");

/** @param {() => void} onImported */
export function offerImport(onImported) {
  parts.choose.addEventListener("click", () => parts.choose.ariaDisabled === "true" || parts.file.click());
  parts.file.addEventListener("change", async () => {
    const files = [...parts.file.files];
    if (!files.length) return;
    parts.choose.ariaDisabled = "true";
    let isUnknown = false;
    try {
      showStart(files[0]);
      const { file, kind, faults } = await prepare(files, maxMib * MIB, (done, total) => showStage("unpacking", { done, total }));
      isUnknown = kind === null;
      if (file.size > maxMib * MIB) {
        throw new Problem({ detail: `${file.name} is larger than this server's limit of ${maxMib} MiB. Nothing was imported.` });
      }
      await ensureSession();
      const choice = kind === "chats" ? await askWhich(file, faults) : "";
      if (choice === null) return;
      const outcome = await importFile(file, choice, () => {
        // The request was accepted long before its conversations were there to list.
        signal("wrote", "import");
        onImported();
      });
      showOutcome(outcome);
      if (outcome.file_retention_days) await askAboutRetention(outcome.file_retention_days);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      parts.report.hidden = true;
      parts.fault.textContent = isUnknown && error.status === 400 ? `${error.message} ${WHICH_FILE}` : error.message;
    } finally {
      parts.choose.ariaDisabled = null;
      // Choosing the same file again, once corrected, must count as a change.
      parts.file.value = "";
    }
  });
}

/** @param {number} days */
async function askAboutRetention(days) {
  try {
    parts.status.append(` ${await offerRetention(days)}`);
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    parts.fault.textContent = `The file's retention period of ${counted(days, "day")} was not applied. ${error.message}`;
  }
}

/** @param {File} file @param {string[]} faults @returns {Promise<string | null>} the choice, as the end of a query; null if the learner cancels */
async function askWhich(file, faults) {
  showStart(file);
  for await (const { name, data } of readEvents(await upload(file, "import/preview"))) {
    if (name === "error") throw new Problem({ ...data, message: `Nothing was imported from ${file.name}. ${new Problem(data).message}` });
    if (name !== "done") showStage(name, data);
    else if (!data.conversations) return "";
    else {
      parts.report.hidden = true;
      data.left_out.files.push(...faults);
      parts.choose.ariaDisabled = null;
      parts.file.value = "";
      const take = await choose(data);
      parts.choose.ariaDisabled = "true";
      parts.choose.focus();
      if (take !== null) showStart(file);
      return take === null ? null : `&take=${take}`;
    }
  }
  throw new Problem({ detail: "The connection was lost. Nothing was imported." });
}

/** @param {File} file @param {string} choice @param {() => void} onEnded also after an import that stopped midway @returns {Promise<Outcome>} */
async function importFile(file, choice, onEnded) {
  const response = await upload(file, `import?retention=skip${choice}`);
  try {
    for await (const { name, data } of readEvents(response)) {
      if (name === "done") return data;
      if (name === "error") throw new Problem({ ...data, message: `${new Problem(data).message} ${RESUMABLE}` });
      if (name === "progress") showProgress(data);
      else showStage(name, data);
    }
  } finally {
    onEnded();
  }
  throw new Problem({ detail: `The connection was lost. ${RESUMABLE}` });
}

/**
 * The bytes go as they are: the server works out the encoding and the format. While it is busy, they are sent again.
 * @param {File} file @param {string} path @returns {Promise<Response>}
 */
async function upload(file, path) {
  for (let tries = 1; ; tries++) {
    // A browser tells nothing of how far a request's body has got.
    if (file.size > MIB) parts.status.textContent = `Sending ${Math.round(file.size / MIB)} MiB to the server. Keep this page open.`;
    try {
      return await request(path, { method: "POST", body: file, accept: "text/event-stream" });
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      // A 503 with a code is a fault, such as a full disk, which a few seconds will not mend.
      if (error.status !== 503 || error.code || !error.retryAfter || tries === TRIES_WHILE_BUSY) {
        throw new Problem({ status: error.status, detail: `Nothing was imported from ${file.name}. ${error.message}` });
      }
      const seconds = error.retryAfter * tries;
      parts.status.textContent = `The server is busy with other imports. Trying again in ${counted(seconds, "second")}. Keep this page open.`;
      await new Promise((resolve) => setTimeout(resolve, 1000 * seconds));
      showStart(file);
    }
  }
}

/** @param {File} file */
function showStart(file) {
  parts.fault.textContent = "";
  byId("import-preview").hidden = true;
  parts.report.hidden = parts.progress.hidden = false;
  parts.conflicts.hidden = parts.browse.hidden = parts.leftOut.hidden = true;
  parts.progress.removeAttribute("value");
  parts.status.ariaLive = "polite";
  parts.status.textContent = `Checking ${file.name}…`;
}

/** @param {string} stage @param {{done: number, total: number}} progress */
function showStage(stage, { done, total }) {
  if (!(stage in STAGES)) return;
  parts.progress.value = done / total;
  parts.status.ariaLive = "off";
  parts.status.textContent = `${STAGES[stage]}: ${Math.floor((100 * done) / total)}%. Keep this page open.`;
}

/** @param {{done: number, total: number}} progress */
function showProgress({ done, total }) {
  if (done < total) parts.progress.value = done / total;
  else parts.progress.removeAttribute("value");
  // A screen reader would otherwise read out every step.
  parts.status.ariaLive = "off";
  parts.status.textContent =
    total && done === total ? "Sorting them into problems. Keep this page open." : `Importing: ${done.toLocaleString()} of ${exchanges(total)}. Keep this page open.`;
}

/** @param {Outcome} outcome */
function showOutcome({ imported, skipped, notes, cards, attempts, conflicts = [], left_out }) {
  const added = countedList([imported, "exchange"], [notes, "note"], [cards, "review card"], [attempts, "attempt"]) || exchanges(0);
  parts.progress.hidden = true;
  parts.browse.hidden = false;
  parts.status.ariaLive = "polite";
  parts.status.textContent = `Imported ${added}.${skipped ? ` Skipped ${skipped.toLocaleString()} that you already have.` : ""}`;
  parts.leftOut.textContent = left_out ? leftOutWords(left_out) : "";
  parts.leftOut.hidden = !parts.leftOut.textContent;
  parts.conflicts.hidden = conflicts.length === 0;
  parts.conflictCount.textContent = `${exchanges(conflicts.length)} had an id of yours but other text. Yours were kept.`;
  parts.conflictIds.replaceChildren(...conflicts.slice(0, CONFLICTS_LISTED).map((id) => textElement("li", id)));
}
