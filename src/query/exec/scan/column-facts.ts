import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/tasks.js';
import { BIGINT } from '../../../core/types.js';
import { type ColumnReader, MAX_SEGMENT_ROWS } from '../../../segment/segment.js';
import type { ColumnDefinition, Table } from '../../../table/catalog.js';
import { viewSegment } from '../../../table/segment-view.js';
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
  /** As stored, which for long text tells what reading it costs. */
  readonly bytesPerRow: number;
  private readonly segments: readonly { readonly reader: ColumnReader; readonly rows: number }[];
  private sizes: readonly number[] | undefined;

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

  /** For text or wide integers: about how many values must be merged to make a table-wide dictionary. */
  get entries(): number {
    return sum(this.entriesBySegment(), (entries) => entries);
  }

  get hasFewValues(): boolean {
    return this.entriesBySegment().every((entries) => entries <= FEW_VALUES);
  }

  /** A segment with no dictionary has an entry for each row. One of many values is not read to find that out. */
  private entriesBySegment(): readonly number[] {
    this.sizes ??= this.segments.map(({ reader, rows }) =>
      reader.summary.distinctCount > FEW_VALUES || reader.dictionary() ? reader.summary.distinctCount : rows,
    );
    return this.sizes;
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
