/** The progress page. Its language lives in the address, so that Back from an exchange returns to it. */
import { getJson, Problem } from "../api.js";
import { byId } from "../dom.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";
import { showActivity } from "./activity.js";
import { showConcepts } from "./concepts.js";
import { showGains } from "./gains.js";
import { Library } from "./library.js";
import { showDifficulty, showNextSteps } from "./next-steps.js";
import { showClusters, showMistakes } from "./patterns.js";

/** @type {HTMLSelectElement} */
const picker = byId("language");
let asked = 0;

/** @param {any} report @param {Library} library */
function show(report, library) {
  for (const language of [...report.languages, report.language]) {
    if (![...picker.options].some(({ value }) => value === language)) picker.add(new Option(language, language));
  }
  picker.value = report.language;
  library.link(byId("practise"));
  showGains(report.gains, report.mastery);
  showNextSteps(report.next, library);
  showDifficulty(report.suggested_difficulty);
  showActivity(report.activity, report.totals);
  showConcepts(report.mastery, library, load);
  showMistakes(report.mistakes, report.misconceptions);
  showClusters(report.clusters);
  byId("language-picker").hidden = false;
}

/** @param {"report" | "no-progress" | "failure"} state */
function showOnly(state) {
  for (const id of ["loading", "report", "no-progress", "failure"]) byId(id).hidden = id !== state;
}

async function load() {
  const turn = ++asked;
  const language = new URLSearchParams(location.search).get("language");
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  try {
    const report = await getJson(`progress?${new URLSearchParams({ timezone, ...(language && { language }) })}`);
    const { exercises } = await getJson(`exercises?${new URLSearchParams({ language: report.language })}`);
    if (turn !== asked) return;
    show(report, new Library(report.language, exercises));
    showOnly("report");
  } catch (error) {
    if (turn !== asked) return;
    // Looking is no reason to make someone a guest.
    if (error instanceof Problem && error.status === 401) return showOnly("no-progress");
    showOnly("failure");
    showFailure("failure", error, load);
  }
}

picker.addEventListener("change", () => {
  history.replaceState(null, "", `?${new URLSearchParams({ language: picker.value })}`);
  load();
});
reloadForAnotherLearner();
load();
