/** Today's steps, and the button that starts the next. */
import { byId, partsOf } from "../dom.js";
import { exerciseAddress, labelOf, row } from "./rows.js";

/** @typedef {{id: string | null, kind: string | null, title: string, minutes: number, reason: string, done: boolean}} Step */

/** @param {Step} step */
const addressOf = ({ id }) => (id ? exerciseAddress(id) : "/review");

/** @param {{steps: Step[], more: Step | null}} plan */
export function showToday({ steps, more }) {
  const parts = partsOf(byId("today"));
  const left = steps.filter(({ done }) => !done);
  const rows = steps.map((step) => {
    const kind = step.kind === "rematch" ? "Rematch" : step.kind && labelOf("kind", step.kind);
    const facts = [kind ?? "", step.done ? "" : `${step.minutes} min`];
    const { root, link } = row({ ...step, address: addressOf(step), facts, state: step.done ? "done" : "new" });
    if (step === left[0]) link.setAttribute("aria-current", "step");
    return root;
  });
  parts.steps.replaceChildren(...rows);
  const isBegun = left.length < steps.length;
  const minutes = `About ${left.reduce((sum, step) => sum + step.minutes, 0)} min${isBegun ? " left" : ""}.`;
  parts.status.textContent = left.length ? minutes : "That is all for today. A little each day beats a lot at once.";
  const next = left[0] ?? more;
  parts.go.hidden = !next;
  if (next) parts.go.href = addressOf(next);
  parts.go.textContent = left.length ? (isBegun ? "Continue" : "Start") : "One more";
  parts.go.classList.toggle("button-primary", left.length > 0);
}
