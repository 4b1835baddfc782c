import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import { BIGINT } from '../../../core/values/types.js';
import { MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/read/segment-view.js';
import { boundedLayout, type Layout, spanOf } from '../../compile/layout.js';
import type { ScanColumn } from '../../logical/plan.js';

/** A dictionary of this many entries takes next to no time to read. */
export const FEW_VALUES = 4096;

/** What the footers tell of one column across a version of a table. */
class ColumnFacts {
  readonly layout: Layout;
  /** An upper estimate. */
  readonly distinctCount: number;
  /** Ascending, with no NULL, within each segment. */
  readonly sorted: boolean;
  /** Stored bytes for each row. For long text, this is a measure of the cost of reading the column. */
  readonly bytesPerRow: number;
  /** The total entries of the segments' dictionaries. A segment with none counts an entry for each row. */
  readonly entries: number;
  /** No segment has more than `FEW_VALUES` entries. */
  readonly hasFewValues: boolean;

  constructor(context: ThreadContext, table: Table, definition: ColumnDefinition) {
    const segments = table.segments.map((entry) => ({
      reader: viewSegment(context, entry, table.schema).column(definition),
      rows: entry.rows,
    }));
    let [min, max, nullable, distinctCount] = [Infinity, -Infinity, false, 0];
    for (const { summary } of segments.map(({ reader }) => reader)) {
      nullable ||= summary.nullCount > 0;
      distinctCount += summary.distinctCount;
      if (!summary.bounds || typeof summary.bounds.min === 'string') continue;
      min = Math.min(min, Number(summary.bounds.min));
      max = Math.max(max, Number(summary.bounds.max));
    }
    this.layout = boundedLayout(definition.type, nullable, min, max);
    this.sorted = !nullable && segments.every(({ reader }) => reader.summary.order !== 'none');
    this.distinctCount = Math.min(distinctCount, spanOf(this.layout));
    const entries = segments.map(({ reader, rows }) => (reader.hasDictionary ? reader.summary.distinctCount : rows));
    this.entries = sum(entries, (count) => count);
    this.hasFewValues = entries.every((count) => count <= FEW_VALUES);
    this.bytesPerRow =
      sum(segments, ({ reader }) => reader.summary.storedBytes) /
      Math.max(
        sum(segments, ({ rows }) => rows),
        1,
      );
  }
}

const factsByTable = new WeakMap<Table, Map<number, ColumnFacts>>();

export function columnFacts(context: ThreadContext, table: Table, definition: ColumnDefinition): ColumnFacts {
  const byColumn = factsByTable.get(table) ?? new Map<number, ColumnFacts>();
  factsByTable.set(table, byColumn);
  const facts = byColumn.get(definition.id) ?? new ColumnFacts(context, table, definition);
  byColumn.set(definition.id, facts);
  return facts;
}

export function scanLayout(context: ThreadContext, table: Table, { source }: ScanColumn): Layout {
  if (source === 'rowId') return boundedLayout(BIGINT, false, 0, table.segments.length * MAX_SEGMENT_ROWS);
  return columnFacts(context, table, source).layout;
}
