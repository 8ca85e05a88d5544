/** The memory page: an overview in three sections, or one memory opened in its place. */
import { showTab } from "../account/tabs.js";
import { getJson, Problem } from "../api.js";
import { byId } from "../dom.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { onSignal } from "../signals.js";
import { toast } from "../toast.js";
import { onChange, tell } from "./changes.js";
import { openMemory } from "./detail.js";
import { showFailure } from "./failure.js";
import { offerValues } from "./filters.js";
import { loadRetention } from "./forgetting.js";
import { loadList } from "./list.js";
import { loadNotes } from "./notes.js";
import { dropMemory, onMove, openId } from "./place.js";

const scroller = /** @type {HTMLElement} */ (document.querySelector("main"));
/** Where the learner was before opening a memory. @type {{focus: any, top: number} | null} */
let left = null;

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
    await Promise.all([loadSummary(), loadNotes(), loadRetention(), loadList()]);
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

function showPlace() {
  const id = openId();
  if (id) left ??= { focus: document.activeElement, top: scroller.scrollTop };
  byId("overview").hidden = Boolean(id);
  byId("detail").hidden = !id;
  showTab(byId("sections"), "exchanges");
  if (id) {
    scroller.scrollTop = 0;
    openMemory(id);
  } else if (left) {
    (byId("overview").contains(left.focus) ? left.focus : byId("overview-title")).focus({ preventScroll: true });
    scroller.scrollTop = left.top;
    left = null;
  }
}

onChange(({ edited }) => {
  // A deleted memory takes its notes with it.
  Promise.all([loadSummary(), edited ? null : loadNotes()]).catch((error) => toast(error.message));
});
onSignal("stale", () => {
  if (openId()) dropMemory();
  tell({ many: true });
});
reloadForAnotherLearner();
onMove(showPlace);
showPlace();
load();
