/** One material in the list, with what an instructor can do to it. */
import { onPress, onSubmit } from "../account/forms.js";
import { send } from "../api.js";
import { coursePath } from "../course/frame.js";
import { showDate } from "../dates.js";
import { confirmAction } from "../dialog.js";
import { fromTemplate } from "../dom.js";
import { toast } from "../toast.js";
import { asLocal, fromLocal, inFull, sizeOf } from "./wording.js";

/** @typedef {import("./types.js").Material} Material */
/** @typedef {{changed: (focusOn?: string) => Promise<unknown>, replace: ((material: Material) => void) | null}} Actions */

const KINDS = { text: "Text", markdown: "Markdown", notebook: "Notebook", pdf: "PDF", docx: "Word", pptx: "Slides" };

/** @param {Material} material */
const pathOf = (material) => `${coursePath}/materials/${material.id}`;

/** @param {Material} material @param {Record<string, any>} row @param {Actions} actions */
function openForm(material, row, { changed }) {
  document.querySelector(".material-form")?.remove();
  const { root: form, cancel } = fromTemplate("material-form-template");
  const { name, release_at: release } = form.elements;
  name.value = material.name;
  release.value = asLocal(material.release_at);
  const close = () => {
    form.remove();
    row.edit.focus();
  };
  cancel.addEventListener("click", close);
  form.addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => event.key === "Escape" && close());
  const save = async (/** @type {Record<string, string>} */ values) => {
    await send("PATCH", pathOf(material), { name: values.name, release_at: fromLocal(values.release_at) });
    form.remove();
    await changed(material.id);
  };
  onSubmit(form, save, (problem) => problem.status === 409 && "name");
  row.root.append(form);
  name.focus();
}

/** @param {Material} material @param {Actions} actions */
async function remove(material, { changed }) {
  const text = `“${material.name}” is deleted for everyone. The tutor no longer uses it, and earlier replies no longer show its passages.`;
  if (!(await confirmAction({ title: "Delete this material?", text, action: "Delete", danger: true }))) return;
  await send("DELETE", pathOf(material));
  toast("Material deleted.");
  await changed(material.id);
}

/** @param {Material} material @param {Actions | null} actions null for a learner @returns {HTMLElement} */
export function materialRow(material, actions) {
  const row = fromTemplate("material-template");
  row.root.dataset.id = material.id;
  Object.assign(row.name, { textContent: material.name, href: material.link });
  row.facts.textContent = `${KINDS[material.kind]} · ${sizeOf(material.size)}`;
  showDate(row.updated, material.updated_at);
  row.release.hidden = material.released;
  if (material.release_at) row.release.textContent = `Hidden until ${inFull(material.release_at)}`;
  row.warnings.textContent = material.warnings.join(" ");
  row.actions.hidden = !actions;
  if (!actions) return row.root;
  for (const verb of ["Edit", "Replace", "Delete"]) row[verb.toLowerCase()].setAttribute("aria-label", `${verb} ${material.name}`);
  row.replace.hidden = !actions.replace;
  row.edit.addEventListener("click", () => openForm(material, row, actions));
  row.replace.addEventListener("click", () => actions.replace?.(material));
  onPress(row.delete, () => remove(material, actions));
  return row.root;
}
