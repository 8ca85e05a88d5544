import { send } from "../api.js";
import { confirmAction } from "../dialog.js";
import { byId } from "../dom.js";
import { FieldFault, onSubmit } from "./forms.js";
import { leave } from "./leaving.js";

export function offerErasure() {
  onSubmit(byId("erase-form"), async ({ word }) => {
    if (word.trim().toLowerCase() !== "erase") throw new FieldFault("word", "Type the word “erase” to confirm.");
    const text = "Meno will forget you completely. If you want a copy, cancel and export it first.";
    if (!(await confirmAction({ title: "Erase everything?", text, action: "Erase for good", danger: true }))) return;
    await send("DELETE", "me");
    leave("Everything of yours has been erased.", { keepTheme: false });
  });
}
