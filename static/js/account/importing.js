/** Importing a file, with its progress and outcome. */
import { ensureSession, Problem, request } from "../api.js";
import { counted, countedList } from "../counted.js";
import { byId, partsOf, textElement } from "../dom.js";
import { readEvents } from "../event-stream.js";
import { signal } from "../signals.js";
import { offerRetention } from "./imported-retention.js";

/** @typedef {{imported: number, skipped: number, conflicts?: string[], notes: number, cards: number, attempts: number, file_retention_days: number | null}} Outcome */

const MIB = 2 ** 20;
const CONFLICTS_LISTED = 200;
const TRIES_WHILE_BUSY = 6;
const RESUMABLE = "What was added is kept; import the file again to add the rest.";

const parts = partsOf(byId("import"));
const maxMib = Number(byId("import").dataset.maxMb);

/** @param {number} count */
const exchanges = (count) => counted(count, "exchange");

/** @param {() => void} onImported */
export function offerImport(onImported) {
  parts.choose.addEventListener("click", () => parts.choose.ariaDisabled === "true" || parts.file.click());
  parts.file.addEventListener("change", async () => {
    const [file] = parts.file.files;
    if (!file) return;
    parts.choose.ariaDisabled = "true";
    try {
      showStart(file);
      const outcome = await importFile(file, () => {
        // The request was accepted long before its conversations were there to list.
        signal("wrote", "import");
        onImported();
      });
      showOutcome(outcome);
      if (outcome.file_retention_days) await askAboutRetention(outcome.file_retention_days);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      parts.report.hidden = true;
      parts.fault.textContent = error.message;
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

/** @param {File} file @param {() => void} onEnded also after an import that stopped midway @returns {Promise<Outcome>} */
async function importFile(file, onEnded) {
  if (file.size > maxMib * MIB) {
    throw new Problem({ detail: `${file.name} is larger than this server's limit of ${maxMib} MiB. Nothing was imported.` });
  }
  await ensureSession();
  const response = await upload(file);
  try {
    for await (const { name, data } of readEvents(response)) {
      if (name === "done") return data;
      if (name === "error") throw new Problem({ ...data, detail: `${data.detail} ${RESUMABLE}` });
      if (name === "progress") showProgress(data);
    }
  } finally {
    onEnded();
  }
  throw new Problem({ detail: `The connection was lost. ${RESUMABLE}` });
}

/**
 * The bytes go as they are: the server works out the encoding and the format. While it is busy, they are sent again.
 * @param {File} file @returns {Promise<Response>}
 */
async function upload(file) {
  for (let tries = 1; ; tries++) {
    try {
      return await request("import?retention=skip", { method: "POST", body: file, accept: "text/event-stream" });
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
  parts.report.hidden = parts.progress.hidden = false;
  parts.conflicts.hidden = parts.browse.hidden = true;
  parts.progress.removeAttribute("value");
  parts.status.ariaLive = "polite";
  parts.status.textContent = `Checking ${file.name}…`;
}

/** @param {{done: number, total: number}} progress */
function showProgress({ done, total }) {
  parts.progress.value = total ? done / total : 1;
  // A screen reader would otherwise read out every step.
  parts.status.ariaLive = "off";
  parts.status.textContent = `Importing: ${done.toLocaleString()} of ${exchanges(total)}. Keep this page open.`;
}

/** @param {Outcome} outcome */
function showOutcome({ imported, skipped, notes, cards, attempts, conflicts = [] }) {
  const added = countedList([imported, "exchange"], [notes, "note"], [cards, "review card"], [attempts, "attempt"]) || exchanges(0);
  parts.progress.hidden = true;
  parts.browse.hidden = false;
  parts.status.ariaLive = "polite";
  parts.status.textContent = `Imported ${added}.${skipped ? ` Skipped ${skipped.toLocaleString()} that you already have.` : ""}`;
  parts.conflicts.hidden = conflicts.length === 0;
  parts.conflictCount.textContent = `${exchanges(conflicts.length)} had an id of yours but other text. Yours were kept.`;
  parts.conflictIds.replaceChildren(...conflicts.slice(0, CONFLICTS_LISTED).map((id) => textElement("li", id)));
}
