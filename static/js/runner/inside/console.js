/** `console` for a program whose only screen is text. */

const MOST_ITEMS = 100;
const MOST_DEPTH = 5;

/** @param {any} value @param {unknown[]} [within] the objects that hold it @returns {string} */
export function show(value, within = []) {
  if (typeof value === "string") return JSON.stringify(value);
  if (typeof value === "bigint") return `${value}n`;
  if (typeof value === "function") return `[Function: ${value.name || "anonymous"}]`;
  if (Object.is(value, -0)) return "-0";
  if (value === null || typeof value !== "object") return String(value);
  if (value instanceof Error || value instanceof RegExp) return String(value);
  if (value instanceof Date) return value.toJSON() ?? "Invalid Date";
  if (within.includes(value)) return "[Circular]";
  const kind = value.constructor?.name ?? "Object";
  if (within.length >= MOST_DEPTH) return `[${kind}]`;

  const inner = (/** @type {unknown} */ item) => show(item, [...within, value]);
  if (Array.isArray(value)) return `[${listed(value, inner)}]`;
  if (ArrayBuffer.isView(value) && "length" in value) return `${kind} [${listed(value, inner)}]`;
  if (value instanceof Set) return `Set(${value.size}) {${listed([...value], inner)}}`;
  if (value instanceof Map) return `Map(${value.size}) {${listed([...value], (pair) => pair.map(inner).join(" => "))}}`;
  const fields = listed(Object.keys(value), (key) => `${/^[\w$]+$/.test(key) ? key : show(key)}: ${inner(value[key])}`);
  return `${kind === "Object" ? "" : `${kind} `}{${fields}}`;
}

/** @param {any} items @param {(item: any) => string} showItem */
function listed(items, showItem) {
  const shown = Array.from(items.slice(0, MOST_ITEMS), showItem);
  if (items.length > MOST_ITEMS) shown.push(`… ${items.length - MOST_ITEMS} more`);
  return shown.length ? ` ${shown.join(", ")} ` : "";
}

/** @param {unknown} value */
const plain = (value) => (typeof value === "string" ? value : show(value));

/** @param {any[]} values */
function line(values) {
  if (typeof values[0] !== "string") return `${values.map(plain).join(" ")}\n`;
  const [pattern, ...rest] = values;
  const first = pattern.replace(/%[sdifoOc]/g, (mark) => {
    if (!rest.length) return mark;
    const value = rest.shift();
    if (mark === "%c") return "";
    return mark === "%d" || mark === "%i" ? String(parseInt(value, 10)) : plain(value);
  });
  return `${[first, ...rest.map(plain)].join(" ")}\n`;
}

/** @param {object} data @param {string[]} [chosen] the columns to show */
function table(data, chosen) {
  const all = data instanceof Map ? [...data] : Object.entries(data instanceof Set ? [...data] : data);
  const rows = all.slice(0, MOST_ITEMS);
  const isRecord = (/** @type {unknown} */ value) => value !== null && typeof value === "object";
  const columns = chosen ?? [...new Set(rows.flatMap(([, row]) => (isRecord(row) ? Object.keys(row) : [])))];
  const hasValues = rows.some(([, row]) => !isRecord(row));
  const cells = [
    ["(index)", ...columns.map(String), ...(hasValues ? ["Values"] : [])],
    ...rows.map(([key, row]) => [
      plain(key),
      ...columns.map((column) => (isRecord(row) && column in row ? show(row[column]) : "")),
      ...(hasValues ? [isRecord(row) ? "" : show(row)] : []),
    ]),
  ];
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const rule = (/** @type {string} */ [left, middle, right]) =>
    left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = cells.map((row) => `│ ${row.map((cell, column) => cell.padEnd(widths[column])).join(" │ ")} │`);
  const more = all.length > rows.length ? [`… ${all.length - rows.length} more`] : [];
  return [rule("┌┬┐"), head, rule("├┼┤"), ...body, rule("└┴┘"), ...more].join("\n");
}

/** @param {Terminal["write"]} write */
export function createConsole(write) {
  const log = (/** @type {unknown[]} */ ...values) => write("output", line(values));
  const error = (/** @type {unknown[]} */ ...values) => write("error", line(values));
  const [counts, timers] = [new Map(), new Map()];
  return {
    ...{ log, info: log, debug: log, dir: log, group: log },
    table: (/** @type {unknown} */ data, /** @type {string[]} */ columns) =>
      log(data && typeof data === "object" ? table(data, columns) : data),
    ...{ error, warn: error, trace: error },
    assert: (/** @type {unknown} */ holds, /** @type {unknown[]} */ ...values) => {
      if (!holds) error(values.length ? "Assertion failed:" : "Assertion failed", ...values);
    },
    count: (label = "default") => log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`),
    time: (label = "default") => void timers.set(label, performance.now()),
    timeEnd: (label = "default") => log(`${label}: ${(performance.now() - timers.get(label)).toFixed(1)} ms`),
  };
}
