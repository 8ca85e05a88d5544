import { textElement } from "../dom.js";
import { drawIfChanged, percent, shape } from "./drawing.js";

/** @typedef {import("./drawing.js").Point & {text: string}} Point `text` is its value in words */

const COLUMN_SHARE = 0.7;
const compact = new Intl.NumberFormat(undefined, { notation: "compact" });

/** A round top for the axis, whose half is a whole number too. @param {number} most */
function ceiling(most) {
  const power = 10 ** Math.floor(Math.log10(Math.max(most, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= most && top % 2 === 0) ?? most;
}

/** @param {Point[]} points @param {number} top */
function axes(points, top) {
  const levels = [0, top / 2, top].flatMap((level) => {
    const y = percent(top - level, top);
    return [
      shape("line", { class: "chart-rule", x2: "100%", y1: y, y2: y }),
      shape("text", { y, dx: -8, dy: 4, "text-anchor": "end" }, compact.format(level)),
    ];
  });
  /** @param {number} at @param {string} x @param {string} anchor */
  const name = (at, x, anchor) => shape("text", { x, y: "100%", dy: 20, "text-anchor": anchor }, points[at].label);
  const last = points.length - 1;
  const middle = Math.floor(last / 2);
  return [
    ...levels,
    name(0, "0", "start"),
    ...(middle > 0 ? [name(middle, percent(middle + 0.5, points.length), "middle")] : []),
    ...(last > 0 ? [name(last, "100%", "end")] : []),
  ];
}

/** @param {Point[]} points @param {number} top */
function columns(points, top) {
  const count = points.length;
  return points.map(({ label, value, text }, at) =>
    shape(
      "g",
      { class: "chart-column" },
      shape("title", {}, `${label}: ${text}`),
      shape("rect", { class: "chart-slot", x: percent(at, count), width: percent(1, count), height: "100%" }),
      shape("rect", {
        class: "chart-mark",
        x: percent(at + (1 - COLUMN_SHARE) / 2, count),
        y: percent(top - value, top),
        width: percent(COLUMN_SHARE, count),
        height: percent(value, top),
        rx: 2,
      }),
    ),
  );
}

/** The exact figures, for whoever cannot see or hover. @param {Point[]} points @param {string} title */
function figures(points, title) {
  const table = document.createElement("table");
  table.setAttribute("aria-label", title);
  for (const { label, text } of points) {
    const heading = textElement("th", label);
    heading.setAttribute("scope", "row");
    table.insertRow().append(heading, textElement("td", text));
  }
  const details = textElement("details", "", "chart-figures");
  details.append(textElement("summary", "Show as a table"), table);
  return details;
}

/**
 * Counts in sequence, such as one for each day.
 * @param {Element} host
 * @param {{label: string, value: number | null}[]} counts
 * @param {{title: string, empty: string, unknown?: string}} options `unknown` stands for a null, which has no column
 */
export function drawColumns(host, counts, { title, empty, unknown = "" }) {
  const points = counts.map(({ label, value }) => ({ label, value: value ?? 0, text: value?.toLocaleString() ?? unknown }));
  const wasOpen = host.querySelector("details[open]") !== null;
  const hadFocus = host.contains(document.activeElement);
  drawIfChanged(host, points, () => {
    const peak = points.reduce((best, point) => (point.value > best.value ? point : best), { label: "", value: 0, text: "" });
    if (!peak.value) return [textElement("p", empty, "chart-empty")];
    const top = ceiling(peak.value);
    const description = `${title}. Highest: ${peak.value.toLocaleString()}, ${peak.label}.`;
    const attributes = { class: "chart-columns", role: "img", "aria-label": description };
    const table = figures(points, title);
    table.toggleAttribute("open", wasOpen);
    return [shape("svg", attributes, ...axes(points, top), ...columns(points, top)), table];
  });
  if (hadFocus) host.querySelector("summary")?.focus({ preventScroll: true });
}
