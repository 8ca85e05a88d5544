import { copyOnClick } from "../clipboard.js";
import { byId, partsOf } from "../dom.js";

/** Show the code in place of the page: the server keeps only its hash. @param {string} name @param {string} code @param {string} [next] */
export function showRecoveryCode(name, code, next = "/") {
  const parts = partsOf(byId("recovery"));
  const text = `Meno recovery code\n\nServer: ${location.origin}\nName: ${name}\nCode: ${code}\n`;
  parts.code.textContent = code;
  parts.download.href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  copyOnClick(parts.copy, () => code);
  parts.saved.addEventListener("click", () => location.replace(next));
  byId("account").hidden = true;
  byId("recovery").hidden = false;
  parts.title.focus();
}
