/** Says which of the constructs not yet taught are also looked for in the tutor's code. */
import { send } from "../api.js";
import { byId, textElement } from "../dom.js";

let asked = 0;

/** @param {string} label @param {string[]} entries @returns {HTMLElement[]} */
function line(label, entries) {
  const paragraph = textElement("p", ` ${entries.join(", ")}`);
  paragraph.prepend(textElement("strong", label));
  return entries.length ? [paragraph] : [];
}

/** @param {string[]} avoid @param {string | null} language */
export async function showChecks(avoid, language) {
  const turn = ++asked;
  // Whatever is wrong with the list, saving it will meet too, and explain.
  /** @type {{checked: boolean[]} | null} */
  const found = avoid.length ? await send("POST", "chat/avoid", { avoid, language }).catch(() => null) : null;
  if (turn !== asked) return;
  const those = (/** @type {boolean} */ isChecked) => avoid.filter((_, index) => found?.checked[index] === isChecked);
  byId("avoid-checks").replaceChildren(
    ...line("Also checked in the tutor’s code:", those(true)),
    ...line("Told to the tutor, but not checked:", those(false)),
  );
}
