/**
 * What is run: some files, one of which starts.
 *
 * @typedef {{name: string, text: string, isBinary?: boolean}} File a binary file's text is base64
 * @typedef {{entry: string, files: File[], isStepped?: boolean}} Program
 */
import { languageOf } from "./languages.js";

const WORD = /[\p{L}\p{N}_-]+/gu;
const IMPORTING = /^.*\b(?:import|from|require)\b.*$/gm;

/** @param {File} source @param {File} file */
function mentions(source, { name }) {
  if (!languageOf(source.name)) return false;
  const last = name.replace(/\/__init__\.py$/, "").replace(/.*\//, "");
  const stem = last.replace(/\.(py|[cm]?js|json)$/, "");
  if (!languageOf(name) && source.text.includes(last)) return true;
  const mayImport = (languageOf(name) ?? "javascript") === languageOf(source.name);
  return mayImport && (source.text.match(IMPORTING) ?? []).some((line) => line.match(WORD)?.includes(stem));
}

/**
 * The files that the program imports or names, going by its text. A run is given all of them, whatever this says.
 * @param {Program} program @returns {File[]} the entry first
 */
export function filesUsedBy({ entry, files }) {
  const used = new Set(files.filter(({ name }) => name === entry));
  for (const source of used) {
    for (const file of files) if (!used.has(file) && mentions(source, file)) used.add(file);
  }
  return [...used];
}
