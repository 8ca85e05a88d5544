/** What the progress page's lists share. */
import { bar } from "../charts/bars.js";
import { byId, fromTemplate, partsOf, textElement } from "../dom.js";
import { exchangeAddress } from "../navigation.js";

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

/** @param {string} id of a panel @param {HTMLElement[]} rows without any, its empty state shows */
export function fillPanel(id, rows) {
  const { list, empty } = partsOf(byId(id));
  list.replaceChildren(...rows);
  list.hidden = !rows.length;
  empty.hidden = !list.hidden;
}

/** @param {string} template @param {{label: string, value: string, share: number}} measure `share` is 0 to 1 */
export function measureRow(template, { label, value, share }) {
  const row = fromTemplate(template);
  row.label.textContent = label;
  row.value.textContent = value;
  row.head.append(bar(share, 1));
  return row;
}

/** @param {string} text @param {string} exchange */
export function linkItem(text, exchange) {
  const [item, link] = [document.createElement("li"), textElement("a", text)];
  link.setAttribute("href", exchangeAddress(exchange));
  item.append(link);
  return item;
}
