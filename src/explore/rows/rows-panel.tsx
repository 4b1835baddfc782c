import type { VNode } from 'preact';
import { useRef, useState } from 'preact/hooks';
import type { Filter, Ordering, TableInfo } from '../../api/index.js';
import { go, type Place } from '../shell/place.js';
import { Empty, Failed } from '../shell/states.js';
import { useAnswer } from '../shell/use-answer.js';
import { Grid, type GridRow, type Sort } from './grid.js';
import './rows.css';
import { SliceActions } from './slice-actions.js';

export interface RowsPanelProps {
  readonly table: TableInfo;
  readonly filter: Filter;
  readonly place: Place;
  /** Stands in until the rows come with their own. */
  readonly total: number | undefined;
}

interface Page {
  readonly total: number;
  readonly rows: readonly GridRow[];
}

/** Rows are asked for in blocks of this many: those in sight, and one more on each side. */
const BLOCK = 40;
const NO_ROWS: readonly GridRow[] = [];

export function RowsPanel({ table, filter, place, total }: RowsPanelProps): VNode {
  const sort = sortOf(place.sort, table);
  const orderBy: Ordering | undefined = sort && { [sort.column]: sort.descending ? 'desc nulls last' : 'asc' };
  const slice = { table: table.name, filter, orderBy };
  const subject = JSON.stringify(slice);
  const [sight, setSight] = useState({ subject, block: 0, blocks: 1 });
  const offset = sight.subject === subject ? Math.max(sight.block - 1, 0) * BLOCK : 0;
  const { value, error, loading } = useAnswer<Page>('search', { ...slice, offset, limit: (sight.blocks + 2) * BLOCK });

  const [refusal, setRefusal] = useState<{ subject: string; error: Error | undefined }>();
  const failure = error ?? (refusal?.subject === subject ? refusal.error : undefined);

  // The last page stays in view until the next has come.
  const held = useRef<{ table: string; offset: number; page: Page | undefined }>(undefined);
  if (!loading) held.current = { table: table.name, offset, page: value };
  const page = held.current?.table === table.name ? held.current.page : undefined;

  const onSight = (first: number, count: number): void => {
    const next = { subject, block: Math.floor(first / BLOCK), blocks: Math.max(Math.ceil(count / BLOCK), 1) };
    if (JSON.stringify(next) !== JSON.stringify(sight)) setSight(next);
  };

  return (
    <section class="rows" aria-label="Rows" aria-busy={loading}>
      <header>
        <h2>Rows</h2>
        <SliceActions slice={slice} onError={(error) => setRefusal({ subject, error })} />
      </header>
      {failure && <Failed error={failure} />}
      {page?.total === 0 ? (
        <Empty>{table.rows === 0 ? 'This table has no rows.' : 'No row passes these filters.'}</Empty>
      ) : (
        <Grid
          key={table.name}
          label={`Rows of ${table.name}`}
          columns={table.columns}
          rows={page?.rows ?? NO_ROWS}
          offset={held.current?.offset}
          total={page?.total ?? total ?? table.rows}
          subject={subject}
          sort={sort}
          onSort={(column) => go({ sort: sortAfter(column, sort) })}
          onSight={onSight}
        />
      )}
    </section>
  );
}

/** The URL spells it `asc:price` or `desc:price`. One that names no column is passed over. */
function sortOf(field: string | undefined, { columns }: TableInfo): Sort | undefined {
  const [, way, column] = /^(asc|desc):(.*)$/s.exec(field ?? '') ?? [];
  return columns.some(({ name }) => name === column) ? { column, descending: way === 'desc' } : undefined;
}

/** Ascending, then descending, then as stored. */
function sortAfter(column: string, sort: Sort | undefined): string | undefined {
  if (sort?.column !== column) return `asc:${column}`;
  return sort.descending ? undefined : `desc:${column}`;
}
