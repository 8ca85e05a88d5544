/** Tab visits one row of the list, however long it is. The arrow keys lead to the others. */

const ROWS = ".conversation-row, .problem-row";
const CONTROLS = "a, button";

export class ArrowKeys {
  #list;
  /** @type {Element | null} */
  #row = null;

  /** @param {HTMLElement} list */
  constructor(list) {
    this.#list = list;
    list.addEventListener("focusin", ({ target }) => this.#enter(/** @type {Element} */ (target).closest(ROWS)));
    list.addEventListener("keydown", (event) => this.#move(event));
  }

  /** Call it when rows have come or gone, or another conversation is open. */
  update() {
    const focused = this.#list.contains(document.activeElement) ? document.activeElement : null;
    const wanted = focused ?? this.#list.querySelector("[aria-current]") ?? this.#list.querySelector("a");
    for (const control of this.#list.querySelectorAll(CONTROLS)) control.setAttribute("tabindex", "-1");
    this.#enter(wanted?.closest(ROWS) ?? null);
  }

  /** @param {Element | null} row */
  #enter(row) {
    for (const control of this.#row?.querySelectorAll(CONTROLS) ?? []) control.setAttribute("tabindex", "-1");
    for (const control of row?.querySelectorAll(CONTROLS) ?? []) control.removeAttribute("tabindex");
    this.#row = row;
  }

  /** @param {KeyboardEvent} event */
  #move(event) {
    const { target, key, altKey, ctrlKey, metaKey } = event;
    if (!(target instanceof HTMLElement) || !target.matches(CONTROLS) || altKey || ctrlKey || metaKey) return;
    /** @type {Element[]} */
    const links = [...this.#list.querySelectorAll("a")];
    const controls = [...(this.#row?.querySelectorAll(CONTROLS) ?? [])];
    const [down, across] = [links.indexOf(controls[0]), controls.indexOf(target)];
    /** @type {Record<string, Element | undefined>} */
    const places = {
      ArrowDown: links[down + 1],
      ArrowUp: links[down - 1],
      Home: links[0],
      End: links.at(-1),
      ArrowRight: controls[across + 1],
      ArrowLeft: controls[across - 1],
    };
    if (!Object.hasOwn(places, key)) return;
    event.preventDefault();
    /** @type {HTMLElement | undefined} */ (places[key])?.focus();
  }
}
