/** Asking the server for its statistics. */

const PATIENCE_MS = 10_000;

/**
 * @typedef {Record<string, any>} Report the fields are listed in docs/operations.md
 */

/** @param {Report} report */
export const isFull = (report) => "growth" in report;

/** Whether a header can carry it: `fetch` throws on any other. @param {string} token */
export const isSendable = (token) => /^[ -~]+$/.test(token);

/**
 * @param {string} source @param {string | null} token
 * @returns {Promise<Report>} or throws an error whose message is a sentence for the operator
 */
export async function fetchReport(source, token) {
  const headers = { Accept: "application/json", ...(token && { Authorization: `Bearer ${token}` }) };
  const response = await fetch(source, { headers, signal: AbortSignal.timeout(PATIENCE_MS) }).catch(() => {
    throw new Error(navigator.onLine ? "The server can't be reached." : "You are offline.");
  });
  // A proxy's error page is not JSON.
  const report = await response.json().catch(() => null);
  if (!response.ok) throw new Error(report?.detail ?? `The server answered with error ${response.status}.`);
  if (!report?.memory_store) throw new Error("The server's answer could not be read.");
  return report;
}
