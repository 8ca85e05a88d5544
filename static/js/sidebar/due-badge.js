import { byId } from "../dom.js";
import { watchDueCount } from "../review/due-count.js";

watchDueCount((count) => {
  byId("due-badge").hidden = !count;
  byId("due-badge").firstElementChild.textContent = count.toLocaleString();
});
