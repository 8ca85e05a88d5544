/** Draws one step: the call stack on the left, its objects on the right, and an arrow from each variable to its object. */
import { textElement } from "../dom.js";
import { holdersOf, written } from "../runner/steps.js";

/**
 * @typedef {import("../runner/steps.js").Step} Step
 * @typedef {import("../runner/steps.js").Value} Value
 * @typedef {{slots: import("../runner/steps.js").Slot[], more: number}} Contents
 */

const SVG = "http://www.w3.org/2000/svg";
const HUES = 5;

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function element(tag, className, children) {
  const made = textElement(tag, "", className);
  made.append(...children);
  return made;
}

/** @param {Value} value */
function shown(value) {
  if (typeof value !== "number") return value;
  const reference = textElement("span", written(value), "reference");
  Object.assign(reference.dataset, { to: value, hue: value % HUES });
  return reference;
}

/** @param {Contents} contents @param {Contents | undefined} before marks what has changed since */
function slotsOf({ slots, more }, before) {
  const old = new Map(before?.slots);
  const rows = slots.map(([name, value]) => {
    const row = element("div", "", [element("dt", "", [shown(name)]), element("dd", "", [shown(value)])]);
    row.toggleAttribute("data-changed", Boolean(before) && old.get(name) !== value);
    return row;
  });
  return [...(rows.length ? [element("dl", "", rows)] : []), ...(more ? [textElement("p", `and ${more} more`)] : [])];
}

/** @param {HTMLElement} diagram @param {Step} step @param {Step} [before] */
export function drawStep(diagram, step, before) {
  const frames = step.frames.map((frame, depth) => {
    const earlier = before?.frames[depth];
    const heading = element("h3", "", [frame.name, " ", textElement("span", frame.line ? `line ${frame.line}` : "")]);
    return element("div", "frame", [heading, ...slotsOf(frame, earlier?.name === frame.name ? earlier : undefined)]);
  });
  if (step.hidden) frames.splice(1, 0, textElement("p", `${step.hidden} more calls`));
  const things = step.things.map((thing) => {
    const holders = holdersOf(step, thing.number);
    const box = element("div", "thing", [
      element("h3", "", [shown(thing.number), ` ${thing.kind}`]),
      ...(thing.text ? [textElement("pre", thing.text, "as-typed")] : []),
      ...slotsOf(thing, before?.things.find(({ number }) => number === thing.number)),
      ...(thing.text || thing.slots.length ? [] : [textElement("p", "empty")]),
      ...(holders.length > 1 ? [textElement("p", `Shared by ${holders.join(", ")}`, "shared")] : []),
    ]);
    Object.assign(box.dataset, { number: thing.number, shape: thing.shape });
    return box;
  });
  const arrows = document.createElementNS(SVG, "svg");
  arrows.ariaHidden = "true";
  diagram.replaceChildren(element("div", "frames", frames), element("div", "things", things), arrows);
  drawArrows(diagram);
  for (const box of [frames.at(-1), diagram.querySelector("[data-changed]")]) box?.scrollIntoView({ block: "nearest" });
}

/** Again whenever the boxes have moved. @param {HTMLElement} diagram */
export function drawArrows(diagram) {
  const origin = diagram.getBoundingClientRect();
  const references = /** @type {NodeListOf<HTMLElement>} */ (diagram.querySelectorAll(".frames .reference"));
  const arrows = [...references].flatMap((reference) => {
    const to = diagram.querySelector(`[data-number="${reference.dataset.to}"] h3`)?.getBoundingClientRect();
    if (!to) return [];
    const from = reference.getBoundingClientRect();
    const [x, y] = [from.right - origin.x, from.y + from.height / 2 - origin.y];
    const [endX, endY] = [to.x - origin.x - 1, to.y + to.height / 2 - origin.y];
    const arrow = document.createElementNS(SVG, "path");
    arrow.setAttribute("d", `M${x} ${y}H${endX - 36}C${endX - 14} ${y} ${endX - 28} ${endY} ${endX} ${endY}m-5 -4l5 4l-5 4`);
    arrow.dataset.hue = reference.dataset.hue;
    return [arrow];
  });
  diagram.querySelector("svg")?.replaceChildren(...arrows);
}
