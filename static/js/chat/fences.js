/** Markdown's code fences, put on and taken off. */
import { split } from "./message.js";

const OPENING = /^\s*(`{3,}(?=[^`]*$)|~{3,})/;

/** A fence longer than any run of backticks inside. @param {string} code @param {string} language */
export function fenced(code, language) {
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${code}\n${fence}`;
}

/** @param {string} text @returns {{text: string, isCode: boolean}[]} its prose and its code, without the fences */
export function splitFences(text) {
  const parts = [{ lines: /** @type {string[]} */ ([]), isCode: false }];
  const { words, attached } = split(text);
  let fence = "";
  for (const line of words.split(/\r?\n/)) {
    const opening = fence ? undefined : OPENING.exec(line)?.[1];
    const closes = fence && line.trim().startsWith(fence) && /^(`+|~+)$/.test(line.trim());
    if (opening || closes) {
      fence = opening ?? "";
      parts.push({ lines: [], isCode: Boolean(opening) });
    } else {
      parts.at(-1)?.lines.push(line);
    }
  }
  if (attached.length) parts.push({ lines: [`Attached: ${attached.map(({ name }) => name).join(", ")}`], isCode: false });
  return parts
    .map(({ lines, isCode }) => ({ text: lines.join("\n").replace(/^\n+/, "").trimEnd(), isCode }))
    .filter((part) => part.text);
}

/** For a line of preview: no fences, and no backticks around a word of code. @param {string} text */
export function unfenced(text) {
  const parts = splitFences(text).map((part) => (part.isCode ? part.text : part.text.replace(/`([^`\n]+)`/g, "$1")));
  return parts.join(" ").trim();
}
