/** One exchange with the server. Pages use api.js, which adds whom they show. */

export class Problem extends Error {
  /**
   * @param {{status?: number, title?: string, detail?: string, message?: string, field?: string, code?: string, quota?: string}} document RFC 9457; no status if no answer came
   * @param {number} [retryAfter] seconds
   */
  constructor({ status = 0, title, detail, message, field, code, quota }, retryAfter = 0) {
    super(message || detail || title || `The server answered with error ${status}.`);
    this.status = status;
    this.field = field;
    this.code = code;
    this.quota = quota;
    this.retryAfter = retryAfter;
  }

  /** The session has ended, or what was asked for no longer exists. */
  get isGone() {
    return this.status === 401 || this.status === 404;
  }
}

/** @typedef {{method?: string, body?: object, accept?: string, signal?: AbortSignal}} Options a Blob or FormData is sent as it is */

/**
 * @param {string} path below `/api/`
 * @param {Options} options
 * @param {string} [learner] the server refuses the request if the cookie is someone else's
 * @returns {Promise<Response>} always a successful one
 */
export async function fetchApi(path, { method = "GET", body, accept = "application/json", signal }, learner) {
  const headers = new Headers({ Accept: accept });
  const isForm = body instanceof FormData;
  if (body && !isForm) headers.set("Content-Type", "application/json");
  if (learner) headers.set("Meno-Learner", learner);
  const payload = isForm || body instanceof Blob ? body : JSON.stringify(body);
  const response = await fetch(`/api/${path}`, { method, headers, signal, body: payload }).catch(() => {
    throw new Problem({ detail: navigator.onLine ? "The server can't be reached." : "You are offline." });
  });
  if (response.ok) return response;
  // A proxy's error page is not JSON.
  const problem = await response.json().catch(() => ({}));
  throw new Problem({ ...problem, status: response.status }, Number(response.headers.get("Retry-After")) || 0);
}

/** @param {Response} response @returns {Promise<any>} null if it has no body */
export async function jsonOf(response) {
  if (response.status === 204) return null;
  return response.json().catch(() => {
    throw new Problem({ detail: "The server's answer could not be read." });
  });
}

/** @param {unknown} error @returns {boolean} whether the cookie was not the named learner's */
export const isForAnother = (error) => error instanceof Problem && error.code === "learner_changed";
