import { sum } from '../../core/sum.js';
import { type Task, TimeSlice } from '../../core/tasks.js';
import type { Value } from '../../core/values.js';
import { valueAt } from '../../core/vector.js';
import type { SegmentEntry, TableSchema } from '../../table/catalog.js';
import { viewSegment } from '../../table/segment-view.js';
import type { ColumnExpr } from '../expr/expr.js';
import { sourceOf } from '../logical/columns.js';
import type { PlanSettings } from '../settings.js';
import { AccessPath } from './access/access-path.js';
import { type ScanFilters, storedColumn } from './access/conditions.js';
import { createProfile } from './access/profile.js';
import type { Execution } from './execute.js';
import { Scheduler } from './pipeline/scheduler.js';

/** Past this many values in a segment, or nanoseconds to count them there, a column is left to a grouping. */
const MAX_VALUES = 256;
const MAX_SEGMENT_COST = 400_000;

/** The rows that have each value. Values that no row has are left out. */
export type Tally = Map<Value, number>;

interface Share {
  readonly segments: readonly SegmentEntry[];
  readonly schema: TableSchema;
  readonly scan: ScanFilters;
  readonly columns: readonly ColumnExpr[];
  readonly settings: PlanSettings;
}

export const tallySegments: Task<Share, Tally[] | undefined> = {
  name: 'query.facets',
  async run({ segments, schema, scan, columns, settings }, context): Promise<Tally[] | undefined> {
    const access = new AccessPath(scan, settings, createProfile(false), true);
    const tallies = columns.map((): Tally => new Map());
    const slice = new TimeSlice();
    for (const entry of segments) {
      const found = access.valueCountsOfEach(viewSegment(context, entry, schema), columns);
      if (!found) return undefined;
      for (const [i, { values, counts }] of found.entries()) {
        for (let at = 0; at < counts.length; at++) add(tallies[i], valueAt(values, at, columns[i].type), counts[at]);
      }
      if (slice.expired) await slice.renew();
    }
    return tallies;
  },
};

function add(tally: Tally, value: Value, count: number): void {
  tally.set(value, (tally.get(value) ?? 0) + count);
}

/**
 * Counts the values in each column of a query that only filters one table, from its indexes alone. The filter is
 * evaluated once for them all. A column that this does not suit gets undefined.
 */
export async function tallyByIndex({ query, options }: Execution): Promise<(Tally | undefined)[]> {
  const { pool, settings, signal } = options;
  const scan = query.plan.kind === 'project' ? query.plan.inputs[0] : query.plan;
  if (scan.kind !== 'scan' || !settings.enable_bitmapscan) return [];
  const { segments, schema } = scan.table;
  const views = segments.map((entry) => viewSegment(pool.context, entry, schema));
  const costOf = (column: ColumnExpr): number => {
    const stored = storedColumn(scan.columns, column.id);
    return sum(views, (view) => {
      const index = stored && view.bitmapIndex(stored.source.id);
      const cost = index && index.distinctCount <= MAX_VALUES ? index.fullPassCost() : Infinity;
      return cost <= MAX_SEGMENT_COST ? cost : Infinity;
    });
  };
  const sources = query.columns.map((column) => sourceOf(query.plan, column));
  const suited = sources
    .flatMap((source) => (source.kind === 'column' ? [{ column: source, cost: costOf(source) }] : []))
    .filter((each) => each.cost < Infinity);
  if (suited.length === 0) return [];
  const columns = suited.map(({ column }) => column);

  const scheduler = new Scheduler(pool, signal);
  const cost = sum(suited, (each) => each.cost);
  const count = scheduler.parallelism(cost);
  const boundary = (share: number): number => Math.floor((segments.length * share) / count);
  const filters = { columns: scan.columns, filters: scan.filters };
  const shares = Array.from({ length: count }, (_, i) => segments.slice(boundary(i), boundary(i + 1)));
  const inputs = shares.map((share) => ({ segments: share, schema, scan: filters, columns, settings }));
  const [tallies, ...others] = await scheduler.runTasks(tallySegments, inputs, cost);
  for (const other of others) {
    if (!tallies || !other) return [];
    for (const [i, tally] of other.entries()) for (const [value, rows] of tally) add(tallies[i], value, rows);
  }
  return sources.map((source) => tallies?.[columns.indexOf(source as ColumnExpr)]);
}
