import { partition } from '../../../core/partition.js';
import { spreadPlaces } from '../../../core/spread-places.js';
import { sum } from '../../../core/sum.js';
import type { ThreadContext } from '../../../core/threads/tasks.js';
import { isExact, isString } from '../../../core/values/types.js';
import { coverage, type ValueSet } from '../../../core/values/value-set.js';
import { type Bounds, compareScalars } from '../../../core/values/values.js';
import type { Vector } from '../../../core/vectors/vector.js';
import { concatVectors } from '../../../core/vectors/vector-ops.js';
import { Keys } from '../../../index/bitmap/keys.js';
import { type ColumnSummary, PAGE_ROWS, type ZoneMap } from '../../../segment/segment.js';
import { type ColumnDefinition, hasBitmapIndex, liveRows, type Table, termIndexOf } from '../../../table/catalog.js';
import { type SegmentView, viewSegment } from '../../../table/read/segment-view.js';
import { isSettled } from '../../compile/terms/finding.js';
import { termSearch } from '../../compile/terms/search.js';
import type { Expr } from '../../expr/expr.js';

/** Statistics of one column over a whole table, deleted rows included. */
export interface ColumnStatistics {
  readonly nullCount: number;
  readonly bounds: Bounds | null;
  /** An estimate, at least 1. */
  readonly distinctCount: number;
  /** Proved: no value repeats and none is NULL. */
  readonly unique: boolean;
  /** Ascending within each segment, so zone maps find a value. */
  readonly sorted: boolean;
  readonly bytesPerRow: number;
}

// A sample reads few pages, so that a first query stays cheap however large the table.
const SAMPLE_PAGES = 8;
const SAMPLE_ROWS = 1024;
/** Text is decompressed a block at a time, so it is sampled in runs of this many neighbouring rows. */
const TEXT_RUN_ROWS = 32;
/** Pages' bounds give an estimate if they leave at most this share of the rows to be guessed at. */
const MAX_UNSETTLED_SHARE = 1 / 4;
/** Indexes are asked for their counts, and pages for their bounds, in at most this many segments. */
const COUNTED_SEGMENTS = 8;
/** Nanoseconds that each of those segments may spend on testing a JSON path's values. */
const TERM_ALLOWANCE = 200_000;

/** A thread's statistics for each version of a table. */
export class StatisticsCache {
  private readonly context: ThreadContext;
  private readonly tables = new WeakMap<Table, TableStatistics>();

  constructor(context: ThreadContext) {
    this.context = context;
  }

  of(table: Table): TableStatistics {
    let statistics = this.tables.get(table);
    if (!statistics) {
      statistics = new TableStatistics(this.context, table);
      this.tables.set(table, statistics);
    }
    return statistics;
  }
}

/** Facts drawn from segment footers, indexes and a sample. Each is worked out when first asked for. */
export class TableStatistics {
  readonly storedRows: number;
  readonly liveRows: number;
  private readonly context: ThreadContext;
  private readonly table: Table;
  private readonly columns = new Map<number, ColumnStatistics>();
  private readonly samples = new Map<string, Vector>();

  constructor(context: ThreadContext, table: Table) {
    this.context = context;
    this.table = table;
    this.storedRows = sum(table.segments, ({ rows }) => rows);
    this.liveRows = sum(table.segments, liveRows);
  }

  column(definition: ColumnDefinition): ColumnStatistics {
    let statistics = this.columns.get(definition.id);
    if (!statistics) {
      const parts = this.table.segments.map(({ rows }, i) => ({ ...this.view(i).column(definition).summary, rows }));
      statistics = combine(parts, isExact(definition.type));
      this.columns.set(definition.id, statistics);
    }
    return statistics;
  }

  hasBitmapIndex(definition: ColumnDefinition): boolean {
    return hasBitmapIndex(this.table.schema, definition);
  }

  /** The share of rows whose value is in the set, by the counts in the column's index. Undefined if there is none. */
  indexedShare(definition: ColumnDefinition, set: ValueSet): number | undefined {
    if (!this.hasBitmapIndex(definition)) return undefined;
    const keys = new Keys(set, false);
    if (keys.areTooLong) return undefined;
    return this.countedShare((view) => view.bitmapIndex(definition.id)?.lookUp(keys).count);
  }

  /** The share of rows that a test may keep, by the counts in its column's term index. Undefined if that cannot tell. */
  termShare(definition: ColumnDefinition, test: Expr): number | undefined {
    const search = termIndexOf(this.table.schema, definition) && termSearch(test, definition.type);
    if (!search) return undefined;
    return this.countedShare((view) => {
      const index = view.termIndex(definition.id);
      const finding = index && search(index, TERM_ALLOWANCE);
      // Rows that the index could not decide bound the share usefully only if they are few.
      return finding && (isSettled(finding) || 2 * finding.possible.count < view.rows)
        ? finding.possible.count
        : undefined;
    });
  }

  /**
   * The share of rows whose value is in the set, by the bounds of pages. Undefined unless those settle most rows, as
   * they do for a column that roughly follows the order of loading. `shareOf` gives the share for any bounds.
   */
  zonedShare(definition: ColumnDefinition, set: ValueSet, shareOf: (bounds: Bounds) => number): number | undefined {
    const coverageOf = ({ bounds }: ZoneMap): ReturnType<typeof coverage> =>
      bounds ? coverage(set, bounds.min, bounds.max) : 'none';
    const segments = this.table.segments.map(({ rows }, i) => ({ rows, reader: this.view(i).column(definition) }));
    const [open, settled] = partition(segments, ({ reader }) => coverageOf(reader.summary) === 'some');
    if (open.length > COUNTED_SEGMENTS) return undefined;
    const stretches = [
      ...settled.map(({ rows, reader }) => ({ rows, zone: reader.summary })),
      ...open.flatMap(({ rows, reader }) =>
        reader.zones.map((zone, page) => ({ rows: Math.min(rows - page * PAGE_ROWS, PAGE_ROWS), zone })),
      ),
    ];
    const unsettled = sum(stretches, ({ rows, zone }) => (coverageOf(zone) === 'some' ? rows : 0));
    if (unsettled > this.storedRows * MAX_UNSETTLED_SHARE) return undefined;
    const matching = sum(stretches, ({ rows, zone }) =>
      zone.bounds ? (rows - zone.nullCount) * shareOf(zone.bounds) : 0,
    );
    return Math.max(matching, 0.5) / Math.max(this.storedRows, 1);
  }

  private countedShare(countIn: (view: SegmentView) => number | undefined): number | undefined {
    let [matching, rows] = [0, 0];
    for (const segment of spreadPlaces(this.table.segments.length, COUNTED_SEGMENTS)) {
      const view = this.view(segment);
      const count = countIn(view);
      if (count === undefined) continue;
      matching += count;
      rows += view.rows;
    }
    // The share is never 0, since the segments that were not asked may hold a few matches.
    return rows > 0 ? Math.max(matching, 0.5) / rows : undefined;
  }

  /** The same rows of each column. The table must have some. */
  sample(definitions: readonly ColumnDefinition[]): Vector[] {
    const isCompressed = (definition: ColumnDefinition): boolean =>
      isString(definition.type) && !this.view(0).column(definition).dictionary();
    const runRows = definitions.some(isCompressed) ? TEXT_RUN_ROWS : 1;
    return definitions.map((definition) => {
      const key = `${definition.id} ${runRows}`;
      let sample = this.samples.get(key);
      if (!sample) {
        const picks = sampledRows(this.table, runRows).map(({ segment, rows }) =>
          this.view(segment).column(definition).pick(rows, rows.length),
        );
        sample = concatVectors(picks, definition.type);
        this.samples.set(key, sample);
      }
      return sample;
    });
  }

  private view(segment: number): SegmentView {
    return viewSegment(this.context, this.table.segments[segment], this.table.schema);
  }
}

/** The rows to sample from each of a few pages. A small table gives all that it has. */
function sampledRows({ segments }: Table, runRows: number): { segment: number; rows: Int32Array }[] {
  const pages = segments.flatMap(({ rows }, segment) =>
    Array.from({ length: Math.ceil(rows / PAGE_ROWS) }, (_, page) => {
      const start = page * PAGE_ROWS;
      return { segment, start, length: Math.min(rows - start, PAGE_ROWS) };
    }),
  );
  const chosen = spreadPlaces(pages.length, SAMPLE_PAGES).map((page) => pages[page]);
  const share = SAMPLE_ROWS / sum(chosen, ({ length }) => length);
  return chosen.map(({ segment, start, length }) => {
    const runs = Math.ceil(length / runRows);
    const rows: number[] = [];
    for (const run of spreadPlaces(runs, Math.ceil(runs * share))) {
      const end = Math.min((run + 1) * runRows, length);
      for (let row = run * runRows; row < end; row++) rows.push(start + row);
    }
    return { segment, rows: new Int32Array(rows) };
  });
}

type Part = ColumnSummary & { readonly rows: number };

function combine(parts: readonly Part[], isWhole: boolean): ColumnStatistics {
  const spans = parts.flatMap(({ bounds }) => bounds ?? []).sort((a, b) => compareScalars(a.min, b.min));
  const max = spans
    .map((span) => span.max)
    .sort(compareScalars)
    .at(-1);
  const bounds = max === undefined ? null : { min: spans[0].min, max };
  const disjoint = spans.every((span, i) => i === 0 || compareScalars(spans[i - 1].max, span.min) < 0);
  const total = sum(parts, ({ distinctCount }) => distinctCount);
  let distinctCount = disjoint ? total : overlappingDistinctCount(parts, total);
  if (bounds && isWhole) {
    // Segments that cover different stretches of the range hold different values.
    const byCoverage = (total * width(bounds)) / sum(spans, width);
    distinctCount = Math.min(Math.max(distinctCount, byCoverage), total, width(bounds));
  }
  const rows = sum(parts, (part) => part.rows);
  const unique = disjoint && parts.every(({ order }) => order === 'strict');
  return {
    nullCount: sum(parts, ({ nullCount }) => nullCount),
    bounds,
    distinctCount: Math.max(unique ? rows : distinctCount, 1),
    unique,
    sorted: parts.every(({ order }) => order !== 'none'),
    bytesPerRow: sum(parts, ({ storedBytes }) => storedBytes) / Math.max(rows, 1),
  };
}

/** How many whole numbers the bounds span. */
export function width({ min, max }: Bounds): number {
  return Number(max) - Number(min) + 1;
}

/** The more a segment repeats its own values, the fewer new ones the other segments add. */
function overlappingDistinctCount(parts: readonly Part[], total: number): number {
  const richest = parts.reduce((best, part) => (part.distinctCount > best.distinctCount ? part : best));
  const novelty = Math.min(richest.distinctCount / (richest.rows - richest.nullCount), 1);
  return richest.distinctCount + (total - richest.distinctCount) * novelty ** 3;
}
