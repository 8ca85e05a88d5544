/** What to learn next, and at which difficulty. */
import { byId, fromTemplate, partsOf } from "../dom.js";
import { drafts } from "../drafts.js";
import { identified } from "../identity.js";
import { navigate, NEW_CONVERSATION } from "../navigation.js";
import { browserStore } from "../storage.js";
import { fillPanel } from "./rows.js";

/** @param {{concept: string, title: string, reason: string}[]} steps @param {import("./library.js").Library} library */
export function showNextSteps(steps, library) {
  const rows = steps.map(({ concept, title, reason }) => {
    const row = fromTemplate("next-step-template");
    row.title.textContent = title;
    row.reason.textContent = reason;
    row.start.addEventListener("click", () => draftQuestion(title, library.language));
    library.link(row.practise, concept);
    return row.root;
  });
  fillPanel("next", rows);
}

/** @param {{difficulty: string, reason: string}} suggestion */
export function showDifficulty({ difficulty, reason }) {
  const parts = partsOf(byId("suggested-difficulty"));
  parts.difficulty.textContent = difficulty;
  parts.reason.textContent = reason;
}

/** An unsent draft is kept, below the new question. @param {string} concept @param {string} language */
async function draftQuestion(concept, language) {
  await identified;
  const [question, draft] = [`Help me understand this topic: ${concept}.`, drafts.get(null)];
  if (!draft.includes(question)) drafts.set(null, [question, draft].filter(Boolean).join("\n\n"));
  browserStore.set("choices", { ...browserStore.get("choices"), language });
  navigate(NEW_CONVERSATION);
}
