import { sum } from '../../core/sum.js';
import { type Counters, liveRows, type SegmentEntry, type Table, type TableSchema } from '../catalog.js';
import { emptyTail, type Tail } from './tail.js';

/** One version of a table, as the store holds it. Queries see it as a `Table`. */
export interface TableState {
  readonly id: number;
  readonly revision: number;
  readonly schema: TableSchema;
  /** For the next column or index. */
  readonly nextId: number;
  /** The segments that have files. Each is sorted by the key and, unless the model is 'duplicate', repeats none. */
  readonly sealed: readonly SegmentEntry[];
  readonly tail: Tail;
  readonly counters?: Counters;
}

const tables = new WeakMap<TableState, Table>();

/** The tail's runs are joined up only when `segments` is read, so a statement that needs just the schema pays nothing. */
export function tableOf(state: TableState): Table {
  let table = tables.get(state);
  if (!table) {
    const { id, revision, schema, sealed, tail, counters } = state;
    let segments = tail.rows === 0 ? sealed : undefined;
    table = {
      id,
      revision,
      schema,
      counters,
      get segments(): readonly SegmentEntry[] {
        segments ??= [...sealed, ...tail.runs.map((run) => run.segment(schema, tail.deleted))];
        return segments;
      },
    };
    tables.set(state, table);
  }
  return table;
}

export function countLiveRows({ sealed, tail }: TableState): number {
  return sum(sealed, liveRows) + liveRows(tail);
}

export function withoutRows(table: TableState): TableState {
  return { ...table, sealed: [], tail: emptyTail(table.tail.start + table.tail.rows) };
}

/** The segment without the files of indexes that the schema no longer has. */
export function withCurrentIndexes(segment: SegmentEntry, schema: TableSchema): SegmentEntry {
  const files = Object.entries(segment.indexFiles);
  const current = files.filter(([id]) => schema.indexes.some((index) => index.id === Number(id)));
  return current.length === files.length ? segment : { ...segment, indexFiles: Object.fromEntries(current) };
}
