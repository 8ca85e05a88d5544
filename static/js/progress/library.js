/** The exercises of the language in view, as far as the progress page links to them. */

export class Library {
  /** @param {string} language @param {{id: string, title: string, concepts: string[]}[]} exercises */
  constructor(language, exercises) {
    this.language = language;
    this.titles = new Map(exercises.map(({ id, title }) => [id, title]));
    this.concepts = new Set(exercises.flatMap(({ concepts }) => concepts));
  }

  /** The link is hidden if there is nothing to practise. @param {HTMLAnchorElement} link @param {string} [concept] */
  link(link, concept) {
    link.href = `/practice?${new URLSearchParams({ language: this.language, ...(concept && { concept }) })}`;
    link.hidden = concept ? !this.concepts.has(concept) : !this.concepts.size;
  }
}
