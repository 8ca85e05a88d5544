/** One question on its way to the tutor, and the reply on its way back. */
import { Problem, request } from "../api.js";
import { readEvents } from "../event-stream.js";
import { admit, keepingUnsent } from "./access.js";
import { SilenceWatch } from "./silence.js";

// How long the stream may take to bring its last event, after a stop, before it is cut.
const LAST_EVENT_MS = 3000;
// How long a stop may stay unanswered; on a dead connection it would wait for ever.
const STOP_MS = 10_000;
// How long a page that was told to unload may take to go. If it is still here, the learner stayed.
const UNLOAD_MS = 10_000;

let unloadingUntil = 0;
for (const name of ["beforeunload", "pagehide"]) {
  addEventListener(name, () => (unloadingUntil = Date.now() + UNLOAD_MS));
}

/** Leaving the page breaks the stream too. That is no failure: the next page finds out what was stored. */
function unlessUnloading() {
  return new Promise((resolve) => setTimeout(resolve, Math.max(0, unloadingUntil - Date.now())));
}

/** @param {string} requestId @returns {Promise<boolean>} whether such a turn was running and has now ended */
export function stopOnServer(requestId) {
  const options = { method: "POST", body: { request_id: requestId }, signal: AbortSignal.timeout(STOP_MS) };
  return request("chat/stop", options).then(
    () => true,
    () => false,
  );
}

export class Turn {
  stopping = false;
  #started = false;
  #connection = new AbortController();

  /** @param {import("../types.js").Question} question */
  constructor(question) {
    this.question = question;
  }

  /**
   * @param {(name: string, data: any) => void} onEvent gets every event before the last
   * @param {object} [facts] what came of running code
   * @returns {Promise<any>} the `done` event, which is the only proof that the exchange is stored
   */
  async run(onEvent, facts) {
    const silence = new SilenceWatch();
    const givenUp = silence.tooLong.then(() => {
      throw new Problem({ detail: "The connection went silent before the reply was complete." });
    });
    try {
      return await Promise.race([this.#ask(onEvent, facts, () => silence.heard()), givenUp]);
    } catch (error) {
      this.#connection.abort();
      throw error;
    } finally {
      silence.end();
    }
  }

  async #ask(onEvent, facts, onBytes) {
    const { signal } = this.#connection;
    // So that "yesterday" means the learner's yesterday.
    const body = { ...this.question, ...facts, timezone: Intl.DateTimeFormat().resolvedOptions().timeZone };
    const options = { method: "POST", body, accept: "text/event-stream", signal };
    const response = await keepingUnsent(this.question, async () => {
      if (!this.question.conversation_id) await admit();
      return request("chat", options);
    });
    for await (const { name, data } of readEvents(response, onBytes)) {
      if (name === "done") return data;
      if (name === "error") throw new Problem(data);
      // The stop may have overtaken the question, and found no turn.
      if (this.stopping && !this.#started) stopOnServer(this.question.request_id);
      this.#started = true;
      onEvent(name, data);
    }
    await unlessUnloading();
    throw new Problem({ detail: "The connection broke before the reply was complete." });
  }

  async stop() {
    if (this.stopping) return;
    this.stopping = true;
    await stopOnServer(this.question.request_id);
    setTimeout(() => this.#connection.abort(), LAST_EVENT_MS);
  }
}
