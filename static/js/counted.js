/** @param {number} count @param {string} one @param {string} [many] @returns {string} such as "2 notes" */
export const counted = (count, one, many = `${one}s`) => `${count.toLocaleString()} ${count === 1 ? one : many}`;

/** @param {[count: number, one: string, many?: string][]} things @returns {string} those there are any of, as a list */
export function countedList(...things) {
  const phrases = things.filter(([count]) => count > 0).map((thing) => counted(...thing));
  return new Intl.ListFormat("en-GB").format(phrases);
}
