// CodeMirror is large, so only `import()` may load this file.
import {
  acceptCompletion,
  autocompletion,
  closeBrackets,
  closeBracketsKeymap,
  closeCompletion,
} from '@codemirror/autocomplete';
import { defaultKeymap, history, historyKeymap } from '@codemirror/commands';
import { bracketMatching, HighlightStyle, syntaxHighlighting } from '@codemirror/language';
import { setDiagnostics } from '@codemirror/lint';
import { findClusterBreak, type Text, type Transaction } from '@codemirror/state';
import { EditorView, keymap, lineNumbers } from '@codemirror/view';
import { tags } from '@lezer/highlight';
import type { TableInfo } from '../../api/index.js';
import { sqlLanguage } from './completion.js';

export interface EditorOptions {
  readonly text: string;
  readonly tables: readonly TableInfo[];
  onChange(text: string): void;
  onRun(): void;
  onExplain(): void;
}

export interface Statement {
  readonly sql: string;
  /** Underlines the word at an offset into `sql`, unless the text has changed since. Both count UTF-16 code units. */
  markError(position: number, message: string): void;
}

const THEME = EditorView.theme({
  '&': { height: '100%', fontSize: '13px' },
  '&.cm-focused': { outline: 'none' },
  '.cm-scroller, .cm-tooltip.cm-tooltip-autocomplete > ul': { fontFamily: 'var(--mono)', lineHeight: '1.6' },
  '.cm-content': { padding: '8px 0', caretColor: 'var(--text) !important' },
  '.cm-gutters': { border: 'none', backgroundColor: 'transparent', color: 'var(--muted)' },
  '.cm-tooltip': { border: '1px solid var(--line)', borderRadius: '6px', backgroundColor: 'var(--card)' },
  '.cm-tooltip-autocomplete ul li[aria-selected]': { background: 'var(--accent-soft)', color: 'var(--text)' },
  '.cm-completionDetail': { color: 'var(--muted)' },
  '.cm-lintRange-error': { backgroundColor: 'var(--danger-soft)' },
});

const HIGHLIGHTS = HighlightStyle.define([
  { tag: [tags.keyword, tags.typeName], color: 'var(--accent)' },
  { tag: tags.string, color: 'light-dark(#17703a, #7fd79b)' },
  { tag: [tags.number, tags.bool, tags.null], color: 'light-dark(#9a4a00, #f5b971)' },
  { tag: tags.comment, color: 'var(--muted)', fontStyle: 'italic' },
]);

/** Left to do this itself, Chromium gives the new text the old one's colour by a style attribute, which the policy refuses. */
function typeOverSelection({ inputType, data }: InputEvent, view: EditorView): boolean {
  const { state } = view;
  const { from, to } = state.selection.main;
  if (inputType !== 'insertText' || data === null || from === to) return false;
  const typed = (): Transaction =>
    state.update(state.replaceSelection(data), { userEvent: 'input.type', scrollIntoView: true });
  if (!state.facet(EditorView.inputHandler).some((handle) => handle(view, from, to, data, typed)))
    view.dispatch(typed());
  return true;
}

export class Editor {
  private readonly view: EditorView;

  constructor(host: HTMLElement, { text, tables, onChange, onRun, onExplain }: EditorOptions) {
    // In a shadow root CodeMirror uses constructed style sheets, where the page's policy would refuse its <style>.
    const root = host.shadowRoot ?? host.attachShadow({ mode: 'open' });
    const handled = (action: () => void) => (): boolean => {
      action();
      return true;
    };
    this.view = new EditorView({
      doc: text,
      root,
      parent: root,
      extensions: [
        keymap.of([
          { key: 'Mod-Enter', run: handled(onRun), shift: handled(onExplain) },
          // With no completion on offer, Tab leaves the editor.
          { key: 'Tab', run: acceptCompletion },
          ...closeBracketsKeymap,
          ...defaultKeymap,
          ...historyKeymap,
        ]),
        sqlLanguage(tables),
        autocompletion({ icons: false }),
        history(),
        lineNumbers(),
        closeBrackets(),
        bracketMatching(),
        syntaxHighlighting(HIGHLIGHTS),
        THEME,
        EditorView.domEventHandlers({ beforeinput: typeOverSelection }),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ 'aria-label': 'SQL' }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (!docChanged) return;
          onChange(state.doc.toString());
          this.clearError();
        }),
      ],
    });
  }

  /** The selection, or else all the text. */
  takeStatement(): Statement {
    closeCompletion(this.view);
    this.clearError();
    const { doc, selection } = this.view.state;
    const { from, to } = selection.main.empty ? { from: 0, to: doc.length } : selection.main;
    return {
      sql: doc.sliceString(from, to),
      markError: (position, message) => this.markError(doc, Math.min(from + position, to), message),
    };
  }

  /** Undo brings back the old text. */
  setText(text: string): void {
    this.view.dispatch({ changes: { from: 0, to: this.view.state.doc.length, insert: text } });
  }

  destroy(): void {
    this.view.destroy();
  }

  private clearError(): void {
    this.view.dispatch(setDiagnostics(this.view.state, []));
  }

  private markError(doc: Text, from: number, message: string): void {
    const { state } = this.view;
    if (state.doc !== doc) return;
    const rest = doc.sliceString(from, doc.lineAt(from).to);
    const length = /^("[^"]*"|'[^']*'|[\p{L}\p{N}_]+)/u.exec(rest)?.[0].length ?? findClusterBreak(rest, 0);
    this.view.dispatch(setDiagnostics(state, [{ from, to: from + length, severity: 'error', message }]), {
      effects: EditorView.scrollIntoView(from),
    });
  }
}
