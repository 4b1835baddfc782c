import { sum } from '../../core/sum.js';
import { wordsOf } from '../../core/text/words.js';
import { isFloat, TEXT, typeName } from '../../core/values/types.js';
import { valuesOf } from '../../core/vectors/vector.js';
import { expectedIndexBytes } from '../../index/indexes.js';
import { usingClause, usualIndexKind } from '../../index/kinds.js';
import { plainName, quoteRelation } from '../../query/parse/quote-names.js';
import { distinctCount } from '../../query/statements/inspect/table-facts.js';
import type { StatementScope } from '../../query/statements/scope.js';
import { sampleRows } from '../../segment/read/sample-rows.js';
import type { ColumnReader } from '../../segment/segment.js';
import { type ColumnDefinition, type IndexKind, liveRows, type Table } from '../../table/catalog.js';
import { viewSegment } from '../../table/read/segment-view.js';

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

/** Text of several words is taken for a category, and not for something to search, from this many rows a value. */
const CATEGORY_ROWS_PER_VALUE = 10;
/** Codes, addresses and keys have separators too, but seldom a space or a letter outside ASCII. */
const SIGN_OF_LANGUAGE = /[\s\u0080-\uffff]/;
/** The start of a text is enough to tell. */
const JUDGED_LENGTH = 200;

export async function adviseIndexes(table: Table, scope: StatementScope): Promise<Advice[]> {
  const { schema, segments } = table;
  const views = segments.map((entry) => viewSegment(scope.pool.context, entry, schema));
  const rows = sum(segments, liveRows);
  const advice: Advice[] = [];
  for (const column of schema.columns) {
    const readers = views.map((view) => view.column(column));
    const distinct = await distinctCount(table, column, scope);
    const [index, reason] = choose(column, readers, rows, distinct, () => holdsPhrases(readers, segments));
    // A bitmap index answers all that a Bloom filter would.
    const existing = schema.indexes.find(
      ({ columnId, kind }) => columnId === column.id && (kind === index || (kind === 'bitmap' && index !== 'words')),
    );
    const sizes = readers.map((reader, at) =>
      index === 'none' ? 0 : expectedIndexBytes(index, reader, column.type, segments[at].rows),
    );
    const create = `CREATE INDEX ON ${quoteRelation(schema, plainName)} (${plainName(column.name)})`;
    advice.push({
      column: column.name,
      type: typeName(column.type),
      distinct,
      index,
      expectedBytes: sum(sizes, (size) => size),
      reason: existing ? `${reason}; it has the index "${existing.name}" already` : reason,
      statement: existing || index === 'none' ? null : `${create} ${usingClause(index)}`,
    });
  }
  return advice;
}

function choose(
  { type }: ColumnDefinition,
  readers: readonly ColumnReader[],
  rows: number,
  distinct: number,
  hasPhrases: () => boolean,
): [index: Advice['index'], reason: string] {
  if (rows < FEWEST_INDEXED_ROWS) return ['none', 'the table is too small to gain by an index'];
  const summaries = readers.map(({ summary }) => summary);
  const nulls = sum(summaries, ({ nullCount }) => nullCount);
  if (distinct + Number(nulls > 0) < 2) return ['none', 'every row holds the same value'];
  const rowsPerValue = Math.max(rows - nulls, distinct) / distinct;
  const usual = usualIndexKind(type);
  if (usual === 'elements') return [usual, 'arrays; a bitmap for each element speeds up @>, && and = ANY'];
  if (usual === 'paths') return [usual, 'JSON; a bitmap for each path and value speeds up ->>, ? and @>'];
  if (type.kind === 'text' && rowsPerValue < CATEGORY_ROWS_PER_VALUE && hasPhrases())
    return ['words', 'text of several words; a bitmap for each word speeds up MATCH'];
  if (rowsPerValue >= FEWEST_ROWS_PER_VALUE) return ['bitmap', `about ${Math.round(rowsPerValue)} rows a value`];
  if (summaries.every(({ order }) => order !== 'none'))
    return ['none', 'stored in order, so zone maps find its values'];
  if (isFloat(type)) return ['none', 'near-unique floats are seldom tested for equality'];
  const bytesPerRow = sum(summaries, ({ storedBytes }) => storedBytes) / rows;
  if (bytesPerRow > PROSE_BYTES_PER_ROW) return ['none', 'long text is seldom compared whole'];
  return ['bloom', 'near-unique; a Bloom filter speeds up = and IN'];
}

/** Whether most values are several words of some language, going by the segment that holds the most text. */
function holdsPhrases(readers: readonly ColumnReader[], segments: Table['segments']): boolean {
  const sizes = readers.map(({ summary }) => summary.storedBytes);
  const largest = sizes.indexOf(Math.max(...sizes));
  const sample = valuesOf(sampleRows(readers[largest], segments[largest].rows), TEXT) as (string | null)[];
  const texts = sample.flatMap((text) => (text ? text.slice(0, JUDGED_LENGTH) : []));
  const phrases = texts.filter((text) => SIGN_OF_LANGUAGE.test(text) && wordsOf(text).length > 1);
  return 2 * phrases.length > texts.length;
}
