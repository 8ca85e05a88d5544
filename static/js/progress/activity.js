import { drawColumns } from "../charts/columns.js";
import { byId, partsOf } from "../dom.js";

// The server has already put each day in the learner's zone, and a bare date is read as UTC.
const dayName = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short", timeZone: "UTC" });

/** @param {{day: string, exchanges: number, reviews: number, attempts: number}[]} days @param {Record<string, number>} totals */
export function showActivity(days, totals) {
  const { chart, ...figures } = partsOf(byId("activity"));
  for (const [name, figure] of Object.entries(figures)) figure.textContent = totals[name].toLocaleString();
  const points = days.map(({ day, exchanges, reviews, attempts }) => ({
    label: dayName.format(new Date(day)),
    value: exchanges + reviews + attempts,
  }));
  drawColumns(chart, points, { title: "Questions, exercises and reviews each day", empty: "Nothing in these twelve weeks." });
}
