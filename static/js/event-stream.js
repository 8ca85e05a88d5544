/**
 * The server-sent events of a response; EventSource cannot POST. A broken connection just ends them.
 * @param {Response} response
 * @returns {AsyncGenerator<{name: string, data: any}>}
 */
export async function* readEvents(response, onBytes = () => {}) {
  if (!response.body) return;
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  let unfinished = "";
  let name = "";
  let data = "";
  for (;;) {
    const chunk = await reader.read().catch(() => null);
    if (!chunk || chunk.done) return;
    onBytes();
    const lines = (unfinished + chunk.value).split(/\r?\n/);
    unfinished = lines.pop() ?? "";
    for (const line of lines) {
      if (line.startsWith("event:")) name = line.slice("event:".length).trim();
      else if (line.startsWith("data:")) data += line.slice("data:".length);
      else if (line === "" && data) {
        yield { name, data: JSON.parse(data) };
        name = data = "";
      }
    }
  }
}
