import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import type { TableInfo } from '../../api/index.js';
import { SliceView } from '../slice/slice-view.js';
import { SqlView } from '../sql/sql-view.js';
import { StorageView } from '../storage/storage-view.js';
import { lacksToken } from './client.js';
import { Locked } from './locked.js';
import { go, type Place, usePlace } from './place.js';
import { Empty, Failed, Loading } from './states.js';
import { TablePicker } from './table-picker.js';
import { useAnswer } from './use-answer.js';

export interface ViewProps {
  readonly tables: readonly TableInfo[];
  readonly table: TableInfo;
  readonly place: Place;
}

const VIEWS = [
  { name: 'slice', label: 'Slice', View: SliceView },
  { name: 'sql', label: 'SQL', View: SqlView },
  { name: 'storage', label: 'Storage', View: StorageView },
];

export function App(): VNode {
  const place = usePlace();
  const { value, error } = useAnswer<{ tables: TableInfo[] }>('tables');
  const tables = value?.tables ?? [];
  const table = place.table === undefined ? tables.at(0) : tables.find(({ name }) => name === place.table);
  const current = VIEWS.find(({ name }) => name === place.view) ?? VIEWS[0];
  useEffect(() => {
    document.title = table ? `${table.name} · Bitloom` : 'Bitloom';
  }, [table?.name]);
  if (lacksToken(error)) return <Locked />;
  return (
    <>
      <header class="top">
        <h1>Bitloom</h1>
        {tables.length > 0 && <TablePicker tables={tables} chosen={table} />}
        <nav aria-label="Views">
          {VIEWS.map(({ name, label }) => (
            <button key={name} type="button" aria-current={name === current.name} onClick={() => go({ view: name })}>
              {label}
            </button>
          ))}
        </nav>
      </header>
      <main>
        {error && <Failed error={error} />}
        {!error && !value && <Loading what="the tables" />}
        {value && tables.length === 0 && (
          <Empty>
            This database has no tables yet. Add one with <code>bitloom load</code>.
          </Empty>
        )}
        {tables.length > 0 && !table && <Empty>There is no table “{place.table}”. Choose another above.</Empty>}
        {table && <current.View tables={tables} table={table} place={place} />}
      </main>
    </>
  );
}
