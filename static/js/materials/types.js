/**
 * @typedef {object} Material
 * @property {string} id
 * @property {string} name
 * @property {"text" | "markdown" | "notebook" | "pdf" | "docx" | "pptx"} kind
 * @property {number} size
 * @property {number} passages
 * @property {string | null} release_at
 * @property {boolean} released
 * @property {string} updated_at
 * @property {string[]} warnings
 * @property {string} link
 * @property {string | null} file_link
 */

/** @typedef {{materials: Material[], used_bytes: number, most_bytes: number, most_upload_bytes: number}} Listing */
/** @typedef {{number: number, place: string, page: number | null, html: string}} Passage */
/** @typedef {{materials: (Material & {replaced: boolean})[], failed: {name: string, reason: string}[], skipped: string[]}} Added */
/** @typedef {{name: string, stage: "reading" | "indexing" | "storing", done: number, total: number, file: number, files: number}} Progress */

export {};
