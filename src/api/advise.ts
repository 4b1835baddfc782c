import { sum } from '../core/sum.js';
import { isFloat, typeName } from '../core/types.js';
import { expectedIndexBytes } from '../index/indexes.js';
import { quoteName } from '../query/parse/lexer.js';
import { distinctCount } from '../query/statements/inspect/table-facts.js';
import type { StatementScope } from '../query/statements/scope.js';
import type { ColumnReader } from '../segment/segment.js';
import { type ColumnDefinition, type IndexKind, liveRows, type Table } from '../table/catalog.js';
import { viewSegment } from '../table/segment-view.js';

export interface Advice {
  readonly column: string;
  readonly type: string;
  readonly distinct: number;
  readonly index: IndexKind | 'none';
  readonly expectedBytes: number;
  readonly reason: string;
  /** Null if no index suits the column, or it has one that serves. */
  readonly statement: string | null;
}

/** A scan of fewer rows takes no longer than the rest of a query. */
const FEWEST_INDEXED_ROWS = 1000;
/** With fewer rows a value than this, a bitmap index is little more than a second copy of the column. */
const FEWEST_ROWS_PER_VALUE = 2;

/** Distinct text that takes more than this a row, compressed, is prose: it is searched within, not compared whole. */
const PROSE_BYTES_PER_ROW = 48;

export async function adviseIndexes(table: Table, scope: StatementScope): Promise<Advice[]> {
  const { schema, segments } = table;
  const views = segments.map((entry) => viewSegment(scope.pool.context, entry, schema));
  const rows = sum(segments, liveRows);
  const advice: Advice[] = [];
  for (const column of schema.columns) {
    const readers = views.map((view) => view.column(column));
    const distinct = await distinctCount(table, column, scope);
    const [index, reason] = choose(column, readers, rows, distinct);
    // A bitmap index answers all that a Bloom filter would.
    const existing = schema.indexes.find(
      ({ columnId, kind }) => columnId === column.id && (kind === index || kind === 'bitmap'),
    );
    const sizes = readers.map((reader, at) =>
      index === 'none' ? 0 : expectedIndexBytes(index, reader, column.type, segments[at].rows),
    );
    const create = `CREATE INDEX ON ${quoteName(schema.name)} (${quoteName(column.name)}) USING ${index.toUpperCase()}`;
    advice.push({
      column: column.name,
      type: typeName(column.type),
      distinct,
      index,
      expectedBytes: sum(sizes, (size) => size),
      reason: existing ? `${reason}; it has the index "${existing.name}" already` : reason,
      statement: existing || index === 'none' ? null : create,
    });
  }
  return advice;
}

function choose(
  { type }: ColumnDefinition,
  readers: readonly ColumnReader[],
  rows: number,
  distinct: number,
): [index: Advice['index'], reason: string] {
  if (rows < FEWEST_INDEXED_ROWS) return ['none', 'the table is too small to gain by an index'];
  const summaries = readers.map(({ summary }) => summary);
  const nulls = sum(summaries, ({ nullCount }) => nullCount);
  if (distinct + Number(nulls > 0) < 2) return ['none', 'every row holds the same value'];
  const rowsPerValue = Math.max(rows - nulls, distinct) / distinct;
  if (rowsPerValue >= FEWEST_ROWS_PER_VALUE) return ['bitmap', `about ${Math.round(rowsPerValue)} rows a value`];
  if (summaries.every(({ order }) => order !== 'none'))
    return ['none', 'stored in order, so zone maps find its values'];
  if (isFloat(type)) return ['none', 'near-unique floats are seldom tested for equality'];
  const bytesPerRow = sum(summaries, ({ storedBytes }) => storedBytes) / rows;
  if (bytesPerRow > PROSE_BYTES_PER_ROW) return ['none', 'long text is seldom compared whole'];
  return ['bloom', 'near-unique; a Bloom filter speeds up = and IN'];
}
