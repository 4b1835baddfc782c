import { rank } from '../../../core/rank.js';
import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/tasks.js';
import { BIGINT } from '../../../core/types.js';
import type { BytesVector } from '../../../core/vector.js';
import { totalLength } from '../../../core/vector-ops.js';
import { type ColumnReader, MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/segment-view.js';
import { boundedLayout, dictionaryLayout, type Layout, sameDictionary, spanOf } from '../../compile/layout.js';
import type { ScanColumn } from '../../logical/plan.js';

/** A table-wide dictionary is rebuilt after each commit and posted with each scan, so it must be small. */
const MAX_DICTIONARY_SIZE = 4096;
const MAX_ENTRIES_MERGED = 1 << 15;

/** What the footers tell of one column across a version of a table. */
class ColumnFacts {
  readonly layout: Layout;
  /** An upper estimate. */
  readonly distinctCount: number;
  /** Ascending, with no NULL, within each segment. */
  readonly sorted: boolean;
  /** As stored, which for long text tells what reading it costs. */
  readonly bytesPerRow: number;
  private readonly segments: readonly { readonly reader: ColumnReader; readonly rows: number }[];
  private coded: Layout | undefined;

  constructor(context: ThreadContext, table: Table, definition: ColumnDefinition) {
    this.segments = table.segments.map((entry) => ({
      reader: viewSegment(context, entry, table.schema).column(definition),
      rows: entry.rows,
    }));
    let [min, max, nullable, distinctCount] = [Infinity, -Infinity, false, 0];
    for (const { summary } of this.segments.map(({ reader }) => reader)) {
      nullable ||= summary.nullCount > 0;
      distinctCount += summary.distinctCount;
      if (!summary.bounds || typeof summary.bounds.min === 'string') continue;
      min = Math.min(min, Number(summary.bounds.min));
      max = Math.max(max, Number(summary.bounds.max));
    }
    this.layout = boundedLayout(definition.type, nullable, min, max);
    this.sorted = !nullable && this.segments.every(({ reader }) => reader.summary.order !== 'none');
    this.distinctCount = Math.min(distinctCount, spanOf(this.layout));
    this.bytesPerRow =
      sum(this.segments, ({ reader }) => reader.summary.storedBytes) /
      Math.max(
        sum(this.segments, ({ rows }) => rows),
        1,
      );
  }

  /** The layout with one dictionary for the whole table, if the column is text with few values. */
  get codedLayout(): Layout {
    if (!this.coded) {
      const { type, nullable } = this.layout;
      const dictionary = type.kind === 'text' && this.mergeDictionaries();
      this.coded = dictionary ? dictionaryLayout(type, nullable, dictionary) : this.layout;
    }
    return this.coded;
  }

  private mergeDictionaries(): BytesVector | undefined {
    const dictionaries: BytesVector[] = [];
    if (this.segments.some(({ reader }) => reader.summary.distinctCount > MAX_DICTIONARY_SIZE)) return undefined;
    for (const { reader, rows } of this.segments) {
      const values = reader.dictionary() ?? (rows <= MAX_DICTIONARY_SIZE ? distinctValues(reader) : undefined);
      if (!values || totalLength(dictionaries) > MAX_ENTRIES_MERGED) return undefined;
      if (dictionaries.length === 0 || !sameDictionary(dictionaries[0], values)) dictionaries.push(values);
    }
    const merged = dictionaries.length > 1 ? rank(dictionaries).values : dictionaries.at(0);
    const fits = merged?.kind === 'bytes' && merged.length > 0 && merged.length <= MAX_DICTIONARY_SIZE;
    return fits && merged.offsets[merged.length] <= MAX_DICTIONARY_BYTES ? merged : undefined;
  }
}

const MAX_DICTIONARY_BYTES = 1 << 17;

const distinctValuesByReader = new WeakMap<ColumnReader, BytesVector>();

/** For a segment too small to have been given a dictionary. */
function distinctValues(reader: ColumnReader): BytesVector {
  const values = distinctValuesByReader.get(reader) ?? (rank([reader.page(0)]).values as BytesVector);
  distinctValuesByReader.set(reader, values);
  return values;
}

const factsByTable = new WeakMap<Table, Map<number, ColumnFacts>>();

export function columnFacts(context: ThreadContext, table: Table, definition: ColumnDefinition): ColumnFacts {
  const byColumn = factsByTable.get(table) ?? new Map<number, ColumnFacts>();
  factsByTable.set(table, byColumn);
  const facts = byColumn.get(definition.id) ?? new ColumnFacts(context, table, definition);
  byColumn.set(definition.id, facts);
  return facts;
}

/** A column that only the scan's filters read needs no table-wide dictionary. */
export function scanLayout(context: ThreadContext, table: Table, { source }: ScanColumn, leavesScan: boolean): Layout {
  if (source === 'rowId') return boundedLayout(BIGINT, false, 0, table.segments.length * MAX_SEGMENT_ROWS);
  const facts = columnFacts(context, table, source);
  return leavesScan ? facts.codedLayout : facts.layout;
}
