/** What keeps coming back: kinds of error, and kinds of question. */
import { showDate } from "../dates.js";
import { exchangeAddress } from "../navigation.js";
import { exerciseAddress } from "../practice/rows.js";
import { counted, fillPanel, linkItem, measureRow } from "./rows.js";

/**
 * @param {{mistake: string, times: number, last_at: string, last_in: string, solved_in: string | null}[]} mistakes
 * @param {{name: string, times: number, last_at: string, last_item: string}[]} misconceptions
 */
export function showMistakes(mistakes, misconceptions) {
  const most = Math.max(...[...mistakes, ...misconceptions].map(({ times }) => times));
  const rows = mistakes.map(({ mistake, times, last_at, last_in, solved_in }) => {
    const row = measureRow("mistake-template", { label: mistake, value: counted(times, "time"), share: times / most });
    showDate(row.time, last_at);
    row.last.href = exchangeAddress(last_in);
    if (solved_in) row.solved.href = exchangeAddress(solved_in);
    else row.solved.remove();
    return row.root;
  });
  for (const { name, times, last_at, last_item } of misconceptions) {
    const row = measureRow("mistake-template", { label: name, value: counted(times, "time"), share: times / most });
    showDate(row.time, last_at);
    row.last.href = exerciseAddress(last_item);
    row.solved.remove();
    rows.push(row.root);
  }
  fillPanel("mistakes", rows);
}

/** @param {{label: string, size: number, examples: {id: string, title: string}[]}[]} clusters */
export function showClusters(clusters) {
  const most = Math.max(...clusters.map(({ size }) => size));
  const rows = clusters.map(({ label, size, examples }) => {
    const row = measureRow("folded-measure-template", { label, value: counted(size, "question"), share: size / most });
    row.links.append(...examples.map(({ id, title }) => linkItem(title, id)));
    return row.root;
  });
  fillPanel("clusters", rows);
}
