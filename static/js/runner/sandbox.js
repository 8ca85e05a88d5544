/** A hidden frame with an origin of its own, used once. Removing it ends every worker that it started. */

/**
 * @param {string} address of the sandbox page
 * @param {object} job
 * @param {(message: any) => void} onMessage what it is given is not to be trusted
 * @returns {{send: (line: string | null) => void, close: () => void}}
 */
export function openSandbox(address, job, onMessage) {
  const { port1, port2 } = new MessageChannel();
  const frame = document.createElement("iframe");
  frame.sandbox.add("allow-scripts");
  frame.hidden = true;
  frame.src = address;
  // An opaque origin has no name to address it by.
  frame.addEventListener("load", () => frame.contentWindow?.postMessage(job, "*", [port2]), { once: true });
  port1.onmessage = ({ data }) => onMessage(data);
  document.body.append(frame);
  return {
    send: (line) => port1.postMessage(line),
    close() {
      port1.onmessage = null;
      port1.close();
      frame.remove();
    },
  };
}
