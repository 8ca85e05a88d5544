/** What was gained lately, which the page leads with. */
import { byId, fromTemplate, partsOf } from "../dom.js";

const MOST_CONCEPTS = 8;

/**
 * @param {{exercises: number, problems: number, solid: number, concepts: {concept: string, solved: number}[]}} gains
 * @param {import("./concepts.js").Mastery[]} known
 */
export function showGains({ exercises, problems, solid, concepts }, known) {
  const { figures, list, empty, ...parts } = partsOf(byId("gains"));
  for (const [name, count] of Object.entries({ exercises, problems, solid })) {
    parts[name].hidden = !count;
    parts[name].querySelector("dd").textContent = count.toLocaleString();
  }
  figures.hidden = exercises + problems + solid === 0;
  empty.hidden = !figures.hidden;
  const chips = concepts.slice(0, MOST_CONCEPTS).map(({ concept, solved }) => {
    const [chip, own] = [fromTemplate("gain-template"), known.find((other) => other.concept === concept)];
    chip.root.toggleAttribute("data-solid", own?.level === "solid");
    chip.root.querySelector("strong").textContent = own?.title;
    chip.root.querySelector("span").textContent = own?.level === "solid" ? "solid" : `${solved} solved`;
    return chip.root;
  });
  list.replaceChildren(...chips);
  list.hidden = !chips.length;
}
