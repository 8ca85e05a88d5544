/** The panel with a course's join link. */
import { getJson } from "../api.js";
import { copyOnClick } from "../clipboard.js";
import { byId, partsOf } from "../dom.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];

const parts = partsOf(byId("share"));
copyOnClick(parts.copy, () => parts.link.href);

/** @param {import("./types.js").Course} course as an instructor gets it */
export async function showJoinLink({ join_code, guests, archived_at }) {
  const access = await getJson("access");
  byId("share").hidden = Boolean(archived_at);
  parts.link.href = `/join/${join_code}`;
  parts.link.textContent = parts.link.href;
  parts.code.textContent = join_code;
  parts.entry.textContent = `${location.host}/courses`;
  parts.accountsOnly.hidden = guests && access.guests;
  parts.accessCode.hidden = !access.access_code;
  parts.local.hidden = !LOOPBACK.includes(location.hostname);
}
