import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { ViewProps } from '../shell/app.js';
import { go } from '../shell/place.js';
import { Failed, Loading } from '../shell/states.js';
import type { Editor } from './editor.js';
import { firstRowsSql } from './names.js';
import { Outcome, summaryOf } from './outcome.js';
import './sql.css';
import { type Goal, useRun } from './use-run.js';

const DRAFT = 'sql';
const MODIFIER = /Mac|iPhone|iPad/.test(navigator.userAgent) ? '⌘' : 'Ctrl';

export function SqlView({ tables, table, place }: ViewProps): VNode {
  const host = useRef<HTMLDivElement>(null);
  const [editor, setEditor] = useState<Editor>();
  const [loadError, setLoadError] = useState<Error>();
  const { run, start, cancel } = useRun();
  const submit = (from: Editor | undefined, goal: Goal): unknown => from && start(from.takeStatement(), goal);

  useEffect(() => {
    let made: Editor | undefined;
    import('./editor.js').then(({ Editor }) => {
      if (!host.current) return;
      made = new Editor(host.current, {
        text: sessionStorage.getItem(DRAFT) ?? firstRowsSql(table),
        tables,
        onChange: (text) => sessionStorage.setItem(DRAFT, text),
        onRun: () => submit(made, 'rows'),
        onExplain: () => submit(made, 'plan'),
      });
      setEditor(made);
    }, setLoadError);
    return () => made?.destroy();
  }, []);

  // Anyone can write a link, so its SQL is only put before the user.
  useEffect(() => {
    if (!editor || place.sql === undefined) return;
    editor.setText(place.sql);
    go({ sql: undefined }, { replace: true });
  }, [editor, place.sql]);

  return (
    <div class="sql">
      <div class="sql-editor">
        {loadError ? <Failed error={loadError} /> : !editor && <Loading what="the editor" />}
        <div key="host" class="sql-host" ref={host} />
      </div>
      <div class="sql-bar">
        <button type="button" class="sql-run" disabled={!editor} onClick={() => submit(editor, 'rows')}>
          Run
        </button>
        <button type="button" disabled={!editor} onClick={() => submit(editor, 'plan')}>
          Explain
        </button>
        <button type="button" disabled={run.state !== 'running'} onClick={cancel}>
          Cancel
        </button>
        <output>{summaryOf(run)}</output>
      </div>
      <Outcome
        run={run}
        hint={`${MODIFIER}+Enter runs the text, or the part that is selected. With Shift, it draws the plan.`}
      />
    </div>
  );
}
