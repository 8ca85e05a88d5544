/** The memory page: an overview in five sections, or one problem or memory opened in its place. */
import { showTab } from "../account/tabs.js";
import { getJson, Problem } from "../api.js";
import { byId } from "../dom.js";
import { identified } from "../identity.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { onSignal } from "../signals.js";
import { toast } from "../toast.js";
import { loadBrief } from "./brief.js";
import { onChange, tell } from "./changes.js";
import { openMemory } from "./detail.js";
import { showFailure } from "./failure.js";
import { offerValues, restoreSearch } from "./filters.js";
import { loadRetention } from "./forgetting.js";
import { showList } from "./list.js";
import { loadNotes } from "./notes.js";
import { dropMemory, onMove, openId, openProblemId } from "./place.js";
import { openProblem } from "./problem.js";

const scroller = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Where the learner was before opening a memory. @type {{focus: any, top: number} | null} */
let left = null;
let loaded = false;

async function loadSummary() {
  const summary = await getJson("memories/summary");
  offerValues(summary);
  showTotal(summary.total);
}

/** @param {number} total */
function showTotal(total) {
  byId("memory-count").textContent = total ? total.toLocaleString() : "";
  byId("no-memories").hidden = total > 0;
  byId("browser").hidden = total === 0;
}

async function load() {
  byId("overview-failure").hidden = true;
  byId("overview-loading").hidden = false;
  try {
    await identified;
    restoreSearch();
    await Promise.all([loadSummary(), loadNotes(), loadRetention()]);
    loaded = true;
    await showSection();
    byId("sections").hidden = false;
  } catch (error) {
    if (error instanceof Problem && error.status === 401) {
      // Looking is no reason to make someone a guest.
      showTotal(0);
      byId("sections").hidden = false;
    } else {
      showFailure("overview-failure", error, load);
    }
  }
  byId("overview-loading").hidden = true;
}

function showSection() {
  const tab = showTab(byId("sections"), "problems");
  const isListing = tab === "problems" || tab === "exchanges";
  byId("listing").hidden = !isListing;
  if (isListing && loaded) return showList(tab === "problems");
}

function showPlace() {
  const [memory, problem] = [openId(), openId() ? null : openProblemId()];
  const id = memory || problem;
  if (id) left ??= { focus: document.activeElement, top: scroller.scrollTop };
  byId("overview").hidden = Boolean(id);
  byId("detail").hidden = !memory;
  byId("problem").hidden = !problem;
  if (loaded) restoreSearch();
  showSection();
  if (!id && byId("sections").dataset.current === "brief") loadBrief();
  if (id) {
    scroller.scrollTop = 0;
    (memory ? openMemory : openProblem)(id);
  } else if (left) {
    (byId("overview").contains(left.focus) ? left.focus : byId("overview-title")).focus({ preventScroll: true });
    scroller.scrollTop = left.top;
    left = null;
  }
}

onChange(({ edited, reworded, problem }) => {
  if (problem) return;
  // A deleted memory takes its notes with it.
  Promise.all([loadSummary(), edited && !reworded ? null : loadNotes()]).catch((error) => toast(error.message));
});
onSignal("stale", () => {
  if (openId() || openProblemId()) dropMemory();
  tell({ many: true });
});
onSignal("deleted", () => {
  tell({ many: true });
  if (byId("sections").dataset.current === "brief") loadBrief();
  const [kind, id] = openId() ? ["memories", openId()] : ["problems", openProblemId()];
  if (id) getJson(`${kind}/${encodeURIComponent(id)}`).catch((error) => error.isGone && dropMemory());
});
reloadForAnotherLearner();
onMove(showPlace);
showPlace();
load();
