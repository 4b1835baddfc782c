import type { VNode } from 'preact';
import type { TableInfo } from '../../api/index.js';
import { SliceView } from '../slice/slice-view.js';
import { SqlView } from '../sql/sql-view.js';
import { StorageView } from '../storage/storage-view.js';
import { go, type Place, usePlace } from './place.js';
import { Empty, Failed, Loading } from './states.js';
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
  const table = tables.find(({ name }) => name === place.table) ?? tables[0];
  const current = VIEWS.find(({ name }) => name === place.view) ?? VIEWS[0];
  return (
    <>
      <header class="top">
        <h1>Bitloom</h1>
        {table && (
          <select
            aria-label="Table"
            value={table.name}
            onChange={({ currentTarget }) => go({ table: currentTarget.value, filter: undefined, sort: undefined })}
          >
            {tables.map(({ name }) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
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
        {value && !table && <Empty>This database has no tables yet. Add one with `bitloom load`.</Empty>}
        {table && <current.View tables={tables} table={table} place={place} />}
      </main>
    </>
  );
}
