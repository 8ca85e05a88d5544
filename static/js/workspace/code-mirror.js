/** CodeMirror 6 as a `Surface` of file-editor.js. The page's import map says where its modules are. */
import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap, indentWithTab } from "@codemirror/commands";
import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import { bracketMatching, indentOnInput, indentUnit, syntaxHighlighting } from "@codemirror/language";
import { EditorState, StateEffect, StateField, Transaction } from "@codemirror/state";
import { Decoration, EditorView, highlightSpecialChars, keymap, lineNumbers, placeholder } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { languageOf } from "../runner/languages.js";

const LANGUAGES = { python: [python(), indentUnit.of("    ")], javascript: [javascript(), indentUnit.of("  ")] };
// Ctrl+Enter runs the code. Escape lets the next Tab move the focus, unless a command has taken it.
const USUAL_KEYS = defaultKeymap.filter(({ key }) => key !== "Mod-Enter" && key !== "Escape");
const KEYS = [...closeBracketsKeymap, ...USUAL_KEYS, ...historyKeymap, indentWithTab];

/** @type {import("@codemirror/state").StateEffectType<number | null>} */
const markAt = StateEffect.define();
const markedLine = StateField.define({
  create: () => Decoration.none,
  update(marks, { effects, docChanged }) {
    const effect = effects.find((one) => one.is(markAt));
    if (!effect) return docChanged ? Decoration.none : marks;
    return Decoration.set(effect.value === null ? [] : Decoration.line({ class: "marked-line" }).range(effect.value));
  },
  provide: (field) => EditorView.decorations.from(field),
});

export class CodeMirror {
  /** Each file keeps its own cursor and Undo. @type {Map<string, EditorState>} */
  #states = new Map();
  /** @type {string | null} */
  #name = null;
  #shared;
  #view;

  /** @param {HTMLElement} parent @param {string} styleNonce @param {(text: string) => void} onEdit */
  constructor(parent, styleNonce, onEdit) {
    this.#shared = [
      EditorView.cspNonce.of(styleNonce),
      EditorView.contentAttributes.of({ "aria-label": "Code", "aria-describedby": "editor-keys", tabindex: "0" }),
      EditorView.updateListener.of(({ transactions, state }) => {
        if (transactions.some((one) => one.docChanged && !one.annotation(Transaction.remote))) onEdit(state.doc.toString());
      }),
      [lineNumbers(), highlightSpecialChars(), syntaxHighlighting(classHighlighter), markedLine],
      [history(), indentOnInput(), bracketMatching(), keymap.of(KEYS)],
    ];
    this.#view = new EditorView({ parent, extensions: this.#shared });
  }

  /** @param {string} name @param {string} text */
  show(name, text) {
    const view = this.#view;
    if (name !== this.#name) {
      this.mark(null);
      if (this.#name !== null) this.#states.set(this.#name, view.state);
      this.#name = name;
      const language = languageOf(name);
      const own = language ? [LANGUAGES[language], closeBrackets(), placeholder("Write some code, then run it")] : [];
      view.setState(this.#states.get(name) ?? EditorState.create({ doc: text, extensions: [this.#shared, own] }));
    }
    if (view.state.doc.toString() === text) return;
    view.dispatch({ changes: { from: 0, to: view.state.doc.length, insert: text }, annotations: Transaction.remote.of(true) });
  }

  /** @param {number | null} line */
  mark(line) {
    const { doc } = this.#view.state;
    if (!line || line < 1 || line > doc.lines) return this.#view.dispatch({ effects: markAt.of(null) });
    const { from } = doc.line(line);
    this.#view.dispatch({ effects: [markAt.of(from), EditorView.scrollIntoView(from, { yMargin: 40 })] });
  }

  /** @param {number} anchor @param {number} head */
  select(anchor, head) {
    if (Math.max(anchor, head) <= this.#view.state.doc.length) this.#view.dispatch({ selection: { anchor, head } });
  }

  focus() {
    this.#view.focus();
  }

  forget() {
    this.#states.clear();
    this.#name = null;
  }
}
