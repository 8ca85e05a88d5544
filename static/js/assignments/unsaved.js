/** What an instructor has typed and not saved. It stays in this browser until they save, discard it or sign out. */
import { courseId } from "../course/frame.js";
import { learnerStore } from "../identity.js";

/** @typedef {{written: import("./types.js").Written, revision?: number}} Typed `revision` is the one that it began from */

/** @param {string | undefined} id none for a new assignment */
const keyOf = (id) => `assignment.${courseId}.${id ?? "new"}`;

export const unsaved = {
  /** @param {string | undefined} id @returns {Typed | null} */
  get: (id) => learnerStore.get(keyOf(id)),

  /** @param {string | undefined} id @param {Typed | null} typed */
  set: (id, typed) => learnerStore.set(keyOf(id), typed),
};
