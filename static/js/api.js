/** Requests to Meno's API. Whatever goes wrong is thrown as a Problem with a sentence for the learner. */
import { signal as tell } from "./signals.js";

export class Problem extends Error {
  /**
   * @param {{status?: number, title?: string, detail?: string, field?: string}} document RFC 9457; no status if no answer came
   * @param {number} [retryAfter] seconds
   */
  constructor({ status = 0, title, detail, field }, retryAfter = 0) {
    super(detail || title || `The server answered with error ${status}.`);
    this.status = status;
    this.field = field;
    this.retryAfter = retryAfter;
  }

  /** The session has ended, or what was asked for no longer exists. */
  get isGone() {
    return this.status === 401 || this.status === 404;
  }
}

/**
 * @param {string} path below `/api/`
 * @param {{method?: string, body?: object, accept?: string, signal?: AbortSignal}} [options] a Blob is sent as it is
 * @returns {Promise<Response>} always a successful one
 */
export async function request(path, { method = "GET", body, accept = "application/json", signal } = {}) {
  const headers = { Accept: accept, ...(body && { "Content-Type": "application/json" }) };
  const payload = body instanceof Blob ? body : JSON.stringify(body);
  let response;
  try {
    response = await fetch(`/api/${path}`, { method, headers, signal, body: payload });
  } catch {
    const detail = navigator.onLine ? "The server can't be reached." : "You are offline.";
    throw new Problem({ detail });
  }
  if (response.ok && method !== "GET") tell("wrote", path);
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Problem({ ...problem, status: response.status }, Number(response.headers.get("Retry-After")) || 0);
}

/** @param {string} path below `/api/` @returns {Promise<any>} */
export const getJson = (path) => send("GET", path);

/**
 * @param {string} method @param {string} path below `/api/` @param {object} [body]
 * @returns {Promise<any>} null if the answer has no body
 */
export async function send(method, path, body) {
  const response = await request(path, { method, body });
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw new Problem({ detail: "The server's answer could not be read." });
  });
}

/** Become a guest, unless this browser is already someone: a new session would hide their memories. */
export async function ensureSession() {
  try {
    await request("me");
  } catch (error) {
    if (!(error instanceof Problem) || error.status !== 401) throw error;
    await request("session", { method: "POST" });
  }
}
