import type { ThreadContext } from '../../core/tasks.js';
import { BIGINT } from '../../core/types.js';
import type { Batch, Vector } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';
import { viewSegment } from '../../table/segment-view.js';
import type { Expr } from '../expr/expr.js';
import { isNull, not } from '../expr/predicates.js';
import type { Plan, Query, Scan } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { AccessPath } from './access/access-path.js';
import { createProfile } from './access/profile.js';
import type { QueryProfile } from './query-profile.js';
import { createScanProfile } from './scan/scan-profile.js';

/** Counting that is expected to take more nanoseconds than this is shared out among the workers. */
const INLINE_BUDGET = 1_500_000;

/**
 * Answers a query of nothing but counts over one table from its indexes, at once: no pipeline, no compiled code.
 * Undefined if it is another kind of query, needs column data, or would hold the thread too long.
 */
export function countByIndex(
  { plan, columns }: Query,
  context: ThreadContext,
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
    const source = sourceOf(plan, column.id) ?? column;
    const call = aggregate.calls.find((each) => source.kind === 'column' && each.column.id === source.id);
    if (call?.name !== 'count' || (call.argument && call.argument.kind !== 'column')) return undefined;
    const filters = call.argument ? [...scan.filters, not(isNull(call.argument))] : scan.filters;
    // Only the first count is recorded, so that rows are not reported as removed twice.
    const access = new AccessPath(
      { columns: scan.columns, filters },
      settings,
      counts.length === 0 ? scanProfile.access : createProfile(false),
      true,
    );
    const count = countSegments(access, scan, context);
    if (count === undefined) return undefined;
    counts.push(vectorOf([count], BIGINT));
  }
  profile.scans.set(scan, { profile: scanProfile, joinFilters: [] });
  return { length: 1, columns: counts };
}

function sourceOf(plan: Plan, id: number): Expr | undefined {
  return plan.kind === 'project' ? plan.outputs.find(({ column }) => column.id === id)?.expr : undefined;
}

function countSegments(access: AccessPath, { table }: Scan, context: ThreadContext): number | undefined {
  const { segments, schema } = table;
  let total = 0;
  let cost = 0;
  for (let i = 0; i < segments.length; i++) {
    const view = viewSegment(context, segments[i], schema);
    cost += access.estimate(view).cost;
    const count = (cost / (i + 1)) * segments.length < INLINE_BUDGET ? access.count(view) : undefined;
    if (count === undefined) return undefined;
    total += count;
  }
  return total;
}
