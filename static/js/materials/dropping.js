/** Files and folders that are dropped on the page. */

/** @typedef {{name: string, file: File}} Chosen */

// As in a zip, a folder's clutter, pictures and data are passed over.
const CLUTTER = /^(\.|~\$|(__macosx|__pycache__|node_modules|venv|thumbs\.db|desktop\.ini)$)|\.(csv|tsv|jsonl?|log|lock|map)$/i;

/** @param {any} entry a FileSystemEntry @param {string} folder @returns {AsyncGenerator<Chosen>} */
async function* filesIn(entry, folder) {
  if (folder && CLUTTER.test(entry.name)) return;
  if (entry.isFile) {
    /** @type {File} */
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    if (file.size && !file.type.startsWith("image/")) yield { name: folder + file.name, file };
    return;
  }
  const reader = entry.createReader();
  for (;;) {
    // A folder is listed a hundred entries at a time.
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) return;
    for (const inner of some) yield* filesIn(inner, `${folder}${entry.name}/`);
  }
}

/**
 * A drop anywhere counts, since the browser would otherwise leave the page to show the file.
 * @param {HTMLElement} zone lights up meanwhile, and takes nothing while it is hidden
 * @param {(chosen: Chosen[]) => void} take
 */
export function onDrop(zone, take) {
  /** @param {DragEvent} event */
  const hasFiles = (event) => zone.offsetParent !== null && Boolean(event.dataTransfer?.types.includes("Files"));
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event)) return;
    event.preventDefault();
    zone.toggleAttribute("data-over", true);
  });
  document.addEventListener("dragleave", (event) => event.relatedTarget || zone.removeAttribute("data-over"));
  document.addEventListener("drop", async (event) => {
    zone.removeAttribute("data-over");
    if (!hasFiles(event)) return;
    event.preventDefault();
    // The items can be read only until this handler first waits.
    const dropped = [...(event.dataTransfer?.items ?? [])].map((item) => ({ entry: item.webkitGetAsEntry(), file: item.getAsFile() }));
    const chosen = [];
    for (const { entry, file } of dropped) {
      if (entry?.isDirectory) for await (const inner of filesIn(entry, "")) chosen.push(inner);
      else if (file) chosen.push({ name: file.name, file });
    }
    take(chosen);
  });
}
