import { getJson, send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId } from "../dom.js";
import { currentLearner } from "../identity.js";
import { FieldFault, onSubmit } from "./forms.js";
import { leave } from "./leaving.js";

export function offerErasure() {
  onSubmit(byId("erase-form"), async ({ word }) => {
    if (word.trim().toLowerCase() !== "erase") throw new FieldFault("word", "Type the word “erase” to confirm.");
    const name = currentLearner()?.name;
    const waiting = name ? (await getJson("account/guests")).guests.length : 0;
    const title = name ? `Erase the account “${name}”?` : "Erase this guest's history?";
    const whom = name ? `everything of ${name}${waiting ? ", and the guest history that waits for this account" : ""}` : "you completely";
    const { courses } = await getJson("me");
    const taught = name ? " One whose last instructor you are, or were, is deleted; its learners keep their conversations." : "";
    const leaving = courses ? ` You leave your courses.${taught}` : "";
    const text = `Meno will forget ${whom}.${leaving} If you want a copy, cancel and ${waiting ? "merge and " : ""}export it first.`;
    if (!(await confirmAction({ title, text, action: "Erase for good", danger: true }))) return;
    await send("DELETE", "me");
    leave("Everything of yours has been erased.", { keepTheme: false });
  });
}
