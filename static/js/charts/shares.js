import { textElement } from "../dom.js";
import { percent, shape } from "./drawing.js";

/**
 * One bar that is divided among the parts of a whole. Its key states each as text, so the bar itself is decoration.
 * @param {Element} host
 * @param {(import("./drawing.js").Point & {tone: "full" | "half" | "caution" | "none"})[]} parts
 */
export function drawShares(host, parts) {
  const whole = parts.reduce((sum, { value }) => sum + value, 0);
  const bar = shape("svg", { "aria-hidden": "true" });
  const key = document.createElement("ul");
  let before = 0;
  for (const { label, value, tone } of parts) {
    bar.append(shape("rect", { "data-tone": tone, x: percent(before, whole), width: percent(value, whole), height: "100%" }));
    const item = textElement("li", `${value.toLocaleString()} ${label}`);
    item.dataset.tone = tone;
    key.append(item);
    before += value;
  }
  host.classList.add("chart-shares");
  host.replaceChildren(bar, key);
}
