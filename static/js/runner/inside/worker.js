/**
 * One attempt at running a program. Nothing here is trusted: the limits are kept by the page, and the
 * isolation by the browser. This folder's files arrive as text, so they cannot import each other by name.
 *
 * @typedef {object} Terminal what a language is given to talk to the learner
 * @property {(source: string | ArrayBuffer) => Promise<any>} load imports a module from its text
 * @property {() => void} start loading is over
 * @property {(stream: "output" | "error", text: string) => void} write
 * @property {(png: string) => void} draw in base64
 * @property {(step: string) => void} step in JSON
 * @property {(name: string, text: string, isBinary: boolean) => void} save a file that the program wrote
 * @property {(ms: number) => void} rest the program is not computing, and will not be for this long
 * @property {(isSecret?: boolean) => Promise<string | null>} waitForLine null at the end of the input
 * @property {(isSecret?: boolean) => string | null} readLine for code that cannot wait: see replay.js
 * @property {(failed: boolean) => void} end
 */
addEventListener(
  "message",
  async ({ data: job, ports: [port] }) => {
    const post = port.postMessage.bind(port);
    const recorded = [...job.answers];
    let isCatchingUp = recorded.length > 0;
    let isOver = false;
    let room = job.room;
    let restedAt = 0;
    const elapsed = performance.now.bind(performance);
    const every = setInterval;
    const REST_MS = 250;
    let setClock = (/** @type {number} */ _time) => {};

    /** @param {object} message */
    function finish(message) {
      if (!isOver) post(message);
      isOver = true;
    }

    /** What an earlier attempt has told the page is not told again. @param {object} message */
    function tell(message) {
      if (!isOver && !isCatchingUp) post(message);
    }

    /** @type {Terminal} */
    const terminal = {
      load: (source) => import(URL.createObjectURL(new Blob([source], { type: "text/javascript" }))),
      start() {
        setClock(job.startedAt);
        post({ type: "started" });
        // A timer fires only while the program waits.
        every(() => terminal.rest(0), REST_MS);
      },
      draw: (png) => tell({ type: "drew", png }),
      step: (step) => tell({ type: "stepped", step }),
      save: (name, text, isBinary) => isOver || post({ type: "saved", name, text, isBinary }),
      rest(ms) {
        if (ms < REST_MS && elapsed() - restedAt < REST_MS) return;
        restedAt = elapsed();
        post({ type: "rested", ms });
      },
      write(stream, text) {
        if (isOver || isCatchingUp || !text || room < 0) return;
        // One character too many tells the page that the limit was passed.
        post({ type: "wrote", stream, text: text.slice(0, room + 1) });
        room -= text.length;
      },
      waitForLine(isSecret) {
        post({ type: "asked", replays: false, isSecret });
        return new Promise((resolve) => (port.onmessage = ({ data }) => resolve(data)));
      },
      readLine(isSecret) {
        const answer = recorded.shift();
        if (!answer) {
          finish({ type: "asked", replays: true, isSecret });
          throw new Error("This attempt is over.");
        }
        isCatchingUp = recorded.length > 0;
        setClock(answer.at);
        return answer.line;
      },
      end: (failed) => finish({ type: "ended", outcome: isCatchingUp ? "diverged" : failed ? "failed" : "finished" }),
    };

    try {
      const replay = await terminal.load(job.sources.replay);
      replay.seedChance(job.seed);
      setClock = replay.takeOverClock();
      await (await terminal.load(job.sources.language)).run(job, terminal);
    } catch (error) {
      finish({ type: "broke", reason: String(error) });
    }
  },
  { once: true },
);
