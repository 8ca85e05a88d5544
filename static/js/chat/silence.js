/** Notices a connection that has gone silent without closing. The server writes more than once a second. */

// Before the first byte, the message is sent, waits its turn and is searched for.
const FIRST_BYTE_MS = 50_000;
const NEXT_BYTE_MS = 20_000;
// Then this long again, by a clock that kept time: a laptop that wakes has yet to read what came meanwhile.
const GRACE_MS = 10_000;

export class SilenceWatch {
  #timer = 0;
  /** @type {() => void} */
  #alarm = () => {};
  /** Resolves once the silence has lasted too long. @type {Promise<void>} */
  tooLong = new Promise((resolve) => {
    this.#alarm = resolve;
  });

  constructor() {
    this.#wait(FIRST_BYTE_MS);
  }

  heard() {
    this.#wait(NEXT_BYTE_MS);
  }

  end() {
    clearTimeout(this.#timer);
  }

  /** @param {number} milliseconds */
  #wait(milliseconds) {
    this.end();
    this.#timer = setTimeout(() => this.#giveGrace(), milliseconds);
  }

  #giveGrace() {
    const began = Date.now();
    this.#timer = setTimeout(() => (Date.now() - began > 2 * GRACE_MS ? this.#giveGrace() : this.#alarm()), GRACE_MS);
  }
}
