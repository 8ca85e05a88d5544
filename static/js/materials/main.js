/** A course's tab of materials. */
import { getJson, send } from "../api.js";
import { counted } from "../counted.js";
import { coursePath, openTab } from "../course/frame.js";
import { byId, partsOf } from "../dom.js";
import { toast } from "../toast.js";
import { onDrop } from "./dropping.js";
import { materialRow } from "./rows.js";
import { searchIn } from "./search.js";
import { uploadsIn } from "./uploads.js";
import { fromLocal, sizeOf } from "./wording.js";

const adding = partsOf(byId("material-adding"));
const list = partsOf(byId("material-list"));
// "Week 2" comes before "Week 10".
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
// What a form adds to the file's own size.
const FORM_BYTES = 4096;
const EXTENSION = /\.[a-z]+$/i;

let teaches = false;
let mostBytes = Number.POSITIVE_INFINITY;
const clearResults = searchIn(byId("material-search"), () => teaches);

/** @param {string} [focusOn] a material's id; if it is gone, the list's heading takes the focus */
async function changed(focusOn) {
  clearResults();
  await reload();
  if (focusOn) (list.rows.querySelector(`[data-id="${focusOn}"] button`) ?? list.heading).focus();
}

const upload = uploadsIn(adding.uploads, { mostBytes: () => mostBytes, changed, refocus: () => adding.choose.focus() });

/** @param {import("./dropping.js").Chosen[]} chosen */
function add(chosen) {
  const date = adding.form.elements.release_at;
  // Half a date reads as none, which would release the files at once.
  if (!date.reportValidity()) return toast("Nothing was added. Finish the release date, or clear it.");
  if (!chosen.length) return toast("There is no file in it that can be added.");
  for (const one of chosen) upload({ ...one, releaseAt: fromLocal(date.value) });
}

/** @param {import("./types.js").Material} material */
function replace({ id, name }) {
  list.replacement.onchange = () => {
    const [file] = list.replacement.files;
    list.replacement.value = "";
    if (/\.zip$/i.test(file.name)) return toast("Choose one file, not a zip.");
    // A PDF that replaces slides must not be downloaded as a PPTX.
    const fitting = name.replace(EXTENSION, (old) => file.name.match(EXTENSION)?.[0] ?? old);
    const rename = () => send("PATCH", `${coursePath}/materials/${id}`, { name: fitting }).catch((error) => toast(error.message));
    upload({ name, file, afterwards: fitting === name ? undefined : rename });
    adding.uploads.scrollIntoView({ block: "nearest" });
  };
  list.replacement.click();
}

/** @param {import("../course/types.js").Course} course */
async function draw(course) {
  /** @type {import("./types.js").Listing} */
  const { materials, ...room } = await getJson(`${coursePath}/materials`);
  teaches = course.role === "instructor";
  mostBytes = room.most_upload_bytes - FORM_BYTES;
  const takesFiles = teaches && !course.archived_at;
  byId("material-adding").hidden = !takesFiles;
  byId("material-search").hidden = !materials.length;
  list.none.hidden = materials.length > 0;
  list.noneTeaching.hidden = !teaches;
  list.noneLearning.hidden = teaches;
  list.use.hidden = !teaches || !materials.length;
  list.use.textContent = `${counted(materials.length, "file")} · ${sizeOf(room.used_bytes)} of ${sizeOf(room.most_bytes)}`;
  const actions = teaches ? { changed, replace: takesFiles ? replace : null } : null;
  // A row that is being edited stays as it is while other files arrive.
  const edited = list.rows.querySelector("li:has(form)");
  const focused = document.activeElement;
  materials.sort((one, other) => byName(one.name, other.name));
  list.rows.replaceChildren(...materials.map((one) => (one.id === edited?.dataset.id ? edited : materialRow(one, actions))));
  if (edited?.contains(focused) && focused instanceof HTMLElement) focused.focus();
}

adding.form.addEventListener("submit", (/** @type {Event} */ event) => event.preventDefault());
adding.choose.addEventListener("click", () => adding.files.click());
adding.files.addEventListener("change", () => {
  add([...adding.files.files].map((file) => ({ name: file.name, file })));
  adding.files.value = "";
});
onDrop(adding.zone, add);
const reload = openTab(draw);
