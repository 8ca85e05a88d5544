import { textElement } from "../dom.js";
import { drawIfChanged, percent, shape } from "./drawing.js";

/** @param {number} value @param {number} full the value that fills it */
export function bar(value, full) {
  return shape(
    "svg",
    { "aria-hidden": "true" },
    shape("rect", { class: "chart-track", width: "100%", height: "100%", rx: 4 }),
    shape("rect", { class: "chart-mark", width: percent(Math.min(value, full), full), height: "100%", rx: 4 }),
  );
}

/**
 * Horizontal bars. Each row states its label and value as text, so the bar itself is decoration.
 * @param {Element} host
 * @param {import("./drawing.js").Point[]} points
 * @param {{empty: string, format?: (value: number) => string, most?: number}} options `most` fills a bar
 */
export function drawBars(host, points, { empty, format = (value) => value.toLocaleString(), most }) {
  const full = most ?? Math.max(0, ...points.map(({ value }) => value));
  drawIfChanged(host, [points, full], () => {
    if (!points.length || !full) return [textElement("p", empty, "chart-empty")];
    const list = textElement("ul", "", "chart-bars");
    for (const { label, value } of points) {
      const row = document.createElement("li");
      row.append(textElement("span", label), textElement("span", format(value), "chart-value"), bar(value, full));
      list.append(row);
    }
    return [list];
  });
}
