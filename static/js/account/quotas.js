/** What the learner has used of each quota. */
import { getJson, Problem } from "../api.js";
import { byId, partsOf } from "../dom.js";

/** @typedef {{used: number, limit: number | null}} Use */

const MIB = 2 ** 20;

/** @param {number} bytes */
const mebibytes = (bytes) => (bytes / MIB).toLocaleString(undefined, { maximumFractionDigits: bytes < 10 * MIB ? 1 : 0 });

/** @param {Use} use */
function storageText({ used, limit }) {
  const shown = used > 0 && used < MIB / 10 ? `Under ${mebibytes(MIB / 10)}` : mebibytes(used);
  return limit ? `${shown} of ${mebibytes(limit)} MiB` : `${shown} MiB, with no limit`;
}

/** @param {Use} use */
const passagesText = ({ used, limit }) => `${used.toLocaleString()} of ${limit?.toLocaleString()} passages`;

export async function showQuotas() {
  /** @type {Record<string, Use>} */
  let quotas;
  try {
    quotas = await getJson("me/quotas");
  } catch (error) {
    // The rest of the page works without it.
    if (error instanceof Problem) return;
    throw error;
  }
  for (const [name, use] of Object.entries(quotas)) {
    const row = byId(`quota-${name}`);
    const parts = partsOf(row);
    row.hidden = name !== "storage" && (!use.limit || (name === "import_embedding" && !use.used));
    parts.figure.textContent = name === "storage" ? storageText(use) : passagesText(use);
    parts.bar.hidden = !use.limit;
    parts.bar.value = use.limit ? use.used / use.limit : 0;
    parts.full.hidden = !use.limit || use.used < use.limit;
  }
  byId("quotas").hidden = false;
}
