/** The tab Class: where the class is stuck in one week. */
import { getJson } from "../api.js";
import { drawColumns } from "../charts/columns.js";
import { coursePath, openTab } from "../course/frame.js";
import { byId, partsOf } from "../dom.js";
import { showPatterns } from "./patterns.js";
import { showProgress } from "./progress.js";

/** @typedef {import("./types.js").ClassView} ClassView */

const DAYS_SHOWN = 28;
// A bare date is read as UTC.
const dayName = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });
/** @param {import("./types.js").Activity} period */
const nameOf = ({ start, end }) => dayName.formatRange(new Date(start), new Date(end));

/** @type {HTMLSelectElement} */
const picker = byId("week");
const chosenWeek = () => new URLSearchParams(location.search).get("week")?.match(/^[1-4]?\d$|^5[0-2]$/)?.[0] ?? "0";

/** @param {ClassView} view */
function showActivity({ days, weeks, week }) {
  const parts = partsOf(byId("activity"));
  const empty = "Too little to show yet.";
  const latest = days.slice(0, days.length - 7 * week).slice(-DAYS_SHOWN);
  const asked = latest.map((day) => ({ label: nameOf(day), value: day.questions }));
  drawColumns(parts.days, asked, { title: "Questions each day", empty, unknown: "Under 3 learners" });
  // A young course has too few weeks for a chart.
  const [unit, periods] = 7 * weeks.length > DAYS_SHOWN ? ["week", weeks] : ["day", latest];
  const active = periods.map(({ start, learners }) => ({ label: dayName.format(new Date(start)), value: learners }));
  parts.heading.textContent = `Learners who asked each ${unit}`;
  drawColumns(parts.learners, active, { title: parts.heading.textContent, empty, unknown: "Under 3" });
}

/** @param {ClassView} view */
function showWeeks({ weeks, week }) {
  const names = weeks.map(nameOf).reverse();
  picker.replaceChildren(...names.map((name, ago) => new Option(ago ? name : `This week, ${name}`, String(ago))));
  if (week >= weeks.length) picker.append(new Option("Before the course began", String(week)));
  picker.value = String(week);
}

const reload = openTab(async () => {
  const week = chosenWeek();
  /** @type {ClassView} */
  const view = await getJson(`${coursePath}/insights?week=${week}`);
  if (week !== chosenWeek()) return;
  byId("no-learners").hidden = view.learners > 0;
  byId("class-view").hidden = view.learners === 0;
  byId("csv").href = `/api/${coursePath}/insights.csv?week=${week}`;
  for (const show of [showWeeks, showPatterns, showActivity, showProgress]) show(view);
});

picker.addEventListener("change", () => {
  history.replaceState(null, "", `?week=${picker.value}`);
  reload();
});
