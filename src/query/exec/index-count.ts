import type { ThreadContext } from '../../core/tasks.js';
import { BIGINT } from '../../core/types.js';
import type { Batch, Vector } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import { countInTotals, totalRows } from '../../index/bitmap/value-totals.js';
import type { Table } from '../../table/catalog.js';
import { viewSegment } from '../../table/segment-view.js';
import { isNull, not } from '../expr/predicates.js';
import { sourceOf, withId } from '../logical/columns.js';
import type { Query } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { AccessPath } from './access/access-path.js';
import { type AccessProfile, createProfile } from './access/profile.js';
import type { QueryProfile } from './query-profile.js';
import { createScanProfile } from './scan/scan-profile.js';
import { columnTotals } from './table-totals.js';

/** Counting that is expected to take more nanoseconds than this is shared out among the workers. */
const INLINE_BUDGET = 1_500_000;
/** Sharing it out costs this much more for each value of a list, which every worker must be sent. */
const POST_KEY = 1000;

/**
 * Answers a query of nothing but counts over one table from its indexes, at once: no pipeline, no compiled code.
 * Undefined if it is another kind of query, needs column data, or would hold the thread too long.
 */
export function countByIndex(
  { plan, columns }: Query,
  pool: WorkerPool,
  settings: PlanSettings,
  profile: QueryProfile,
): Batch | undefined {
  const aggregate = plan.kind === 'project' ? plan.inputs[0] : plan;
  if (aggregate.kind !== 'aggregate' || aggregate.keys.length > 0) return undefined;
  const [scan] = aggregate.inputs;
  if (scan.kind !== 'scan') return undefined;
  const scanProfile = createScanProfile(false, 0);
  const counts: Vector[] = [];
  for (const column of columns) {
    const source = sourceOf(plan, column);
    const call = source.kind === 'column' ? withId(aggregate.calls, source.id) : undefined;
    if (call?.name !== 'count' || (call.argument && call.argument.kind !== 'column')) return undefined;
    const filters = call.argument ? [...scan.filters, not(isNull(call.argument))] : scan.filters;
    // Only the first count is recorded, so that rows are not reported as removed twice.
    const recorded = counts.length === 0 ? scanProfile.access : createProfile(false);
    const access = new AccessPath({ columns: scan.columns, filters }, settings, recorded, true);
    const count = countTable(access, scan.table, pool, recorded);
    if (count === undefined) return undefined;
    counts.push(vectorOf([count], BIGINT));
  }
  profile.scans.set(scan, { profile: scanProfile, joinFilters: [] });
  return { length: 1, columns: counts };
}

function countTable(access: AccessPath, table: Table, pool: WorkerPool, profile: AccessProfile): number | undefined {
  const condition = access.loneCondition;
  const keeper = condition && columnTotals(table, condition.definition);
  if (!keeper) return countSegments(access, table, 0, pool.context);

  const covered = keeper.of(table);
  const first = covered?.segments.length ?? 0;
  const count = covered ? countInTotals(covered.totals, condition.set, condition.nulls) : 0;
  if (covered) profile.RowsBitmapIndexFiltered += totalRows(covered.totals) - count;
  if (first === table.segments.length) return count;

  const start = performance.now();
  const rest = countSegments(access, table, first, pool.context);
  if (rest === undefined) return undefined;
  keeper.charge(performance.now() - start, first, table, condition.definition.id, pool);
  return count + rest;
}

function countSegments(access: AccessPath, table: Table, first: number, context: ThreadContext): number | undefined {
  const { segments, schema } = table;
  let total = 0;
  let cost = 0;
  for (let i = first; i < segments.length; i++) {
    const view = viewSegment(context, segments[i], schema);
    cost += access.estimate(view).cost;
    const expected = (cost / (i - first + 1)) * (segments.length - first);
    const count = expected < INLINE_BUDGET + access.keys * POST_KEY ? access.count(view) : undefined;
    if (count === undefined) return undefined;
    total += count;
  }
  return total;
}
