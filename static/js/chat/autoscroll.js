/** Keeps the newest text in view, until the reader scrolls up or opens something. */

const NEAR_END_PX = 32;

export class Autoscroll {
  #following = false;
  #lastTop = 0;
  #scroller;
  #button;

  /** @param {HTMLElement} scroller @param {HTMLElement} button leads back to the end */
  constructor(scroller, button) {
    this.#scroller = scroller;
    this.#button = button;
    scroller.addEventListener("scroll", () => this.#noteScrolling(), { passive: true });
    // Not passive: the browser would scroll on another thread, and add to that whatever `follow` did meanwhile.
    scroller.addEventListener("wheel", (event) => this.#noteWheel(event), { passive: false });
    scroller.addEventListener("click", ({ target }) => {
      if (target instanceof Element && target.closest("summary, [aria-expanded], [data-part=edit]")) this.#following = false;
    });
    button.addEventListener("click", () => this.follow());
    const growth = new ResizeObserver(() => {
      // A scroll event can arrive after the growth that would undo it.
      this.#noteScrolling();
      if (this.#following) this.follow();
    });
    for (const element of [scroller, ...scroller.children]) growth.observe(element);
  }

  follow() {
    this.#following = true;
    this.#scroller.scrollTop = this.#scroller.scrollHeight;
    this.#lastTop = this.#scroller.scrollTop;
    this.#button.hidden = true;
  }

  toTop() {
    this.#following = false;
    this.#scroller.scrollTop = this.#lastTop = 0;
    this.#button.hidden = true;
  }

  /** @param {HTMLElement} element */
  reveal(element) {
    this.#following = false;
    element.scrollIntoView({ block: "start" });
    this.#lastTop = this.#scroller.scrollTop;
  }

  /** @param {() => void} insertAbove adds content above what the reader is looking at */
  holdPosition(insertAbove) {
    const fromEnd = this.#scroller.scrollHeight - this.#scroller.scrollTop;
    insertAbove();
    this.#scroller.scrollTop = this.#scroller.scrollHeight - fromEnd;
  }

  /** @param {WheelEvent} event */
  #noteWheel({ deltaX, deltaY, ctrlKey }) {
    const upwards = -deltaY > Math.abs(deltaX) && !ctrlKey;
    if (upwards && this.#scroller.scrollTop > 0) this.#following = false;
  }

  #noteScrolling() {
    const { scrollTop, scrollHeight, clientHeight } = this.#scroller;
    const fromEnd = scrollHeight - scrollTop - clientHeight;
    // Content that shrinks also moves the position up, but leaves it at the very end.
    if (scrollTop < this.#lastTop && fromEnd > 2) this.#following = false;
    else if (scrollTop > this.#lastTop && fromEnd < NEAR_END_PX) this.#following = true;
    this.#lastTop = scrollTop;
    const hasExchanges = this.#scroller.querySelector(".exchange") !== null;
    this.#button.hidden = this.#following || fromEnd < NEAR_END_PX || !hasExchanges;
  }
}
