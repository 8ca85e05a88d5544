/**
 * Judges one program after another, inside the sandbox. This folder's files arrive as text, so they cannot
 * import each other by name.
 */
addEventListener(
  "message",
  async ({ data: supplied, ports: [port] }) => {
    const post = port.postMessage.bind(port);
    const load = (/** @type {string | ArrayBuffer} */ source) =>
      import(URL.createObjectURL(new Blob([source], { type: "text/javascript" })));
    try {
      const judge = await (await load(supplied.sources.judge)).start(supplied, load);
      port.onmessage = async ({ data: program }) => {
        try {
          const ifStopped = (/** @type {object} */ run) => post({ type: "progress", run });
          post({ type: "judged", run: await judge(program, ifStopped) });
        } catch {
          post({ type: "broke" });
        }
      };
      post({ type: "ready" });
    } catch {
      post({ type: "broke" });
    }
  },
  { once: true },
);
