/** The page that a citation opens: a material's text, around the cited passage. */
import { getJson, Problem } from "../api.js";
import { coursePath, openTab } from "../course/frame.js";
import { byId, fromTemplate, partsOf } from "../dom.js";
import { inFull } from "./wording.js";

/** @typedef {import("./types.js").Material & {shown: import("./types.js").Passage[]}} Excerpt */

/** @type {Record<string, string>} */
const UNITS = { pdf: "page", pptx: "slide", notebook: "cell" };

const article = byId("material");
const parts = partsOf(article);
const asked = new URLSearchParams([...new URLSearchParams(location.search)].filter(([, value]) => /^[1-9]\d{0,5}$/.test(value)));

/** @type {HTMLElement | undefined} */
let target;

/** @param {Excerpt} excerpt */
function drawPassages({ name, shown, kind, file_link: file }) {
  const page = Number(asked.get("page"));
  const wanted = shown.find((one) => (page ? (one.page ?? 0) >= page : one.number === Number(asked.get("passage"))));
  const sections = shown.map((passage, index) => {
    const { root, label, place, original, body } = fromTemplate("passage-template");
    // The server escaped the material's text when it rendered it.
    body.innerHTML = passage.html;
    // Long lines scroll sideways, which a keyboard can do only with the focus inside.
    for (const pre of body.querySelectorAll("pre")) pre.tabIndex = 0;
    const opens = passage.place !== shown[index - 1]?.place;
    root.toggleAttribute("data-opens", opens);
    // The page's own heading is out of sight by then, so the cited passage says what it is from.
    const isNumbered = Boolean(passage.page) || kind === "text";
    place.textContent = [passage === wanted && name, isNumbered && passage.place].filter(Boolean).join(" · ");
    label.hidden = !(passage === wanted || (opens && isNumbered));
    original.hidden = !(kind === "pdf" && file);
    original.href = `${file}#page=${passage.page}`;
    if (passage === wanted) {
      target = Object.assign(root, { tabIndex: -1 });
      if (location.hash === "#cited") root.id = "cited";
    }
    return root;
  });
  parts.text.replaceChildren(...sections);
  return wanted;
}

/** @param {Excerpt} excerpt */
function draw(excerpt) {
  const { name, kind, shown, link, file_link: file } = excerpt;
  const [first, last] = [shown[0].number, shown[shown.length - 1].number];
  document.title = `${name} · Meno`;
  parts.name.textContent = name;
  const wanted = drawPassages(excerpt);
  parts.file.hidden = !file;
  parts.file.href = kind === "pdf" ? `${file}#page=${(wanted ?? shown[0]).page}` : file;
  parts.fileLabel.textContent = kind === "pdf" ? "Open the PDF" : "Download";
  parts.unreleased.hidden = excerpt.released;
  if (excerpt.release_at) parts.unreleased.textContent = `Learners get nothing of this until ${inFull(excerpt.release_at)}.`;
  parts.jump.hidden = !UNITS[kind] || shown.length === excerpt.passages;
  parts.unit.textContent = `Go to ${UNITS[kind]}`;
  Object.assign(parts.earlier, { hidden: first === 1, href: `${link}?passage=${first - 1}` });
  Object.assign(parts.later, { hidden: last === excerpt.passages, href: `${link}?passage=${last + 1}` });
}

openTab(async () => {
  try {
    draw(await getJson(`${coursePath}/materials/${encodeURIComponent(article.dataset.material)}?${asked}`));
  } catch (error) {
    if (!(error instanceof Problem && error.status === 404)) throw error;
    article.hidden = true;
    byId("material-gone").hidden = false;
  }
  // The frame shows the tab once this has returned.
  setTimeout(() => {
    target?.focus({ preventScroll: true });
    target?.scrollIntoView();
  });
});
