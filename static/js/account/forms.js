/** Sending a form once at a time, with each fault shown beside the field it is about. */
import { Problem } from "../api.js";
import { byId } from "../dom.js";
import { toast } from "../toast.js";

export class FieldFault extends Error {
  /** @param {string} field the input's name @param {string} message */
  constructor(field, message) {
    super(message);
    this.field = field;
  }
}

/**
 * @param {HTMLFormElement} form
 * @param {(values: Record<string, string>) => Promise<unknown>} act
 * @param {(problem: Problem) => string | false} [blame] the field at fault, where the server names none
 */
export function onSubmit(form, act, blame = () => false) {
  form.addEventListener("input", () => clearFaults(form));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    // The button is not disabled meanwhile, because that would drop the keyboard's focus.
    if (form.hasAttribute("aria-busy")) return;
    clearFaults(form);
    form.setAttribute("aria-busy", "true");
    try {
      requireValid(form);
      await act(/** @type {any} */ (Object.fromEntries(new FormData(form))));
    } catch (error) {
      if (error instanceof FieldFault) showFault(form, error.field, error.message);
      else if (error instanceof Problem) showProblem(form, error, blame(error));
      else throw error;
    } finally {
      form.removeAttribute("aria-busy");
    }
  });
}

/** For a button outside any form, whose failure has no field to stand beside. @param {HTMLElement} button @param {() => Promise<unknown>} act */
export function onPress(button, act) {
  let running = false;
  button.addEventListener("click", async () => {
    if (running) return;
    running = true;
    try {
      await act();
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
      toast(error.message);
    } finally {
      running = false;
    }
  });
}

/** @param {HTMLFormElement} form */
function requireValid(form) {
  const input = form.querySelector("input:invalid");
  if (input instanceof HTMLInputElement) throw new FieldFault(input.name, input.validationMessage);
}

/** @param {HTMLFormElement} form @param {Problem} problem @param {string | false} blamed */
function showProblem(form, { field, message }, blamed) {
  if (field && form.elements.namedItem(field)) showFault(form, field, message);
  else showFault(form, blamed || "", message);
}

/** @param {HTMLFormElement} form @param {string} field @param {string} message */
function showFault(form, field, message) {
  const input = form.elements.namedItem(field);
  if (input instanceof HTMLInputElement || input instanceof HTMLTextAreaElement) {
    byId(`${input.id}-fault`).textContent = message;
    input.setAttribute("aria-invalid", "true");
    input.focus();
  } else {
    /** @type {Element} */ (form.querySelector("[data-form-fault]")).textContent = message;
  }
}

/** @param {HTMLFormElement} form */
export function clearFaults(form) {
  for (const fault of form.querySelectorAll(".fault")) fault.textContent = "";
  for (const input of form.querySelectorAll("[aria-invalid]")) input.removeAttribute("aria-invalid");
}
