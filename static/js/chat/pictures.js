/** The pictures that the server does not have yet. A message only names them; their bytes wait here. */
import { learnerStore } from "../identity.js";
import { browserStore, tabStore } from "../storage.js";
import { isPicture, split } from "./message.js";

// As the server takes in one message, and keeps in view.
export const MAX_PICTURES = 4;
const TURNS_IN_VIEW = 10;
// Four of the largest. The rest of web storage is left to drafts and the workspace.
const KEPT_CHARS = 2_700_000;
const KEY = "pictures";

/** In base64, by id. @type {Map<string, string>} */
const held = new Map();

/** @returns {Record<string, string>} */
const kept = () => learnerStore.get(KEY) ?? {};

/** @param {string} id */
function find(id) {
  const data = held.get(id) ?? kept()[id];
  if (data) held.set(id, data);
  return data;
}

/** @param {{id: string, data: string}} picture */
export const hold = ({ id, data }) => held.set(id, data);

/** @param {string} id */
export function addressOf(id) {
  const data = find(id);
  if (!data) return `/api/pictures/${encodeURIComponent(id)}`;
  return `data:image/${data.startsWith("/9j/") ? "jpeg" : "png"};base64,${data}`;
}

/** Web storage keeps a picture just as long as a draft in it names the picture, and so never in incognito. */
export function keepWithDrafts() {
  const every = Object.entries({ ...kept(), ...Object.fromEntries(held) });
  if (!every.length) return;
  const drafts = [browserStore, tabStore].flatMap((store) =>
    store.keys().flatMap((key) => (key.endsWith(`.${KEY}`) ? [] : [JSON.stringify(store.get(key))])),
  );
  const named = every.filter(([id]) => drafts.some((draft) => draft.includes(id)));
  while (named.reduce((sum, [, data]) => sum + data.length, 0) > KEPT_CHARS) named.shift();
  learnerStore.set(KEY, named.length ? Object.fromEntries(named) : null);
}

/** What a request must bring. @param {import("../types.js").Question} question */
export function picturesFor({ message, history = [] }) {
  const earlier = history.slice(-TURNS_IN_VIEW).map(({ question }) => question);
  const named = [message, ...earlier.reverse()].flatMap((text) => split(text).attached.filter(isPicture));
  const ids = [...new Set(named.map(({ content }) => content))].slice(0, MAX_PICTURES);
  const pictures = ids.map((id) => ({ id, data: find(id) })).filter(({ data }) => data);
  return pictures.length ? { pictures } : {};
}
