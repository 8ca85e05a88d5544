/** The Practice page. Its language and filters live in the address, so that Back from an exercise returns to them. */
import { ensureSession, getJson, Problem } from "../api.js";
import { byId } from "../dom.js";
import { reloadForAnotherLearner } from "../learner-change.js";
import { showFailure } from "../memory/failure.js";
import { showAssignments } from "./assignments.js";
import { FILTERS, showLibrary } from "./library.js";
import { showToday } from "./today.js";

/** @type {import("./library.js").Exercise[]} */
let exercises = [];
let asked = 0;

const chosen = () => new URLSearchParams(location.search);

/** @param {string} name @param {string} value */
function choose(name, value) {
  const all = chosen();
  if (value) all.set(name, value);
  else all.delete(name);
  history.replaceState(null, "", `?${all}`);
}

/** @param {"practice" | "visitor" | "failure"} state */
function showOnly(state) {
  for (const id of ["loading", "practice", "visitor", "failure"]) byId(id).hidden = id !== state;
  byId("language-picker").hidden = state !== "practice";
}

async function load() {
  const turn = ++asked;
  const picker = byId("language");
  const wanted = chosen().get("language");
  const language = [...picker.options].find(({ value }) => value === wanted)?.value;
  const timezone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  try {
    const plan = await getJson(`practice?${new URLSearchParams({ timezone, ...(language && { language }) })}`);
    const paths = [`exercises?${new URLSearchParams({ language: plan.language })}`, "assignments"];
    const [library, { assignments }] = await Promise.all(paths.map((path) => getJson(path)));
    if (turn !== asked) return;
    ({ exercises } = library);
    picker.value = plan.language;
    showAssignments(assignments);
    showToday(plan);
    showLibrary(exercises, chosen());
    showOnly("practice");
  } catch (error) {
    if (turn !== asked) return;
    const isVisitor = error instanceof Problem && error.status === 401;
    showOnly(isVisitor ? "visitor" : "failure");
    if (!isVisitor) showFailure("failure", error, load);
  }
}

byId("begin").addEventListener("click", () =>
  ensureSession().then(load, (error) => {
    byId("refused").firstElementChild.textContent = error.message;
    byId("refused").hidden = false;
  }),
);
byId("language").addEventListener("change", () => {
  choose("language", byId("language").value);
  choose("concept", "");
  load();
});
for (const name of FILTERS) {
  byId(name).addEventListener("change", () => {
    choose(name, byId(name).value);
    showLibrary(exercises, chosen());
  });
}
addEventListener("pageshow", ({ persisted }) => persisted && load());
reloadForAnotherLearner();
load().then(() => chosen().has("concept") && byId("library").scrollIntoView());
