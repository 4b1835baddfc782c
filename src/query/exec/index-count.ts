import { throwIfAborted } from '../../core/errors.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/tasks.js';
import { BIGINT } from '../../core/types.js';
import type { Batch, Vector } from '../../core/vector.js';
import { vectorOf } from '../../core/vector-builder.js';
import { attempt } from '../../core/work-meter.js';
import { HOP_COST } from '../../core/worker-pool.js';
import { countInTotals, totalRows } from '../../index/bitmap/value-totals.js';
import type { Table } from '../../table/catalog.js';
import { viewSegment } from '../../table/segment-view.js';
import { isNull, not } from '../expr/predicates.js';
import { sourceOf, withId } from '../logical/columns.js';
import type { Query } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { AccessPath } from './access/access-path.js';
import type { ScanFilters } from './access/conditions.js';
import { type AccessProfile, createProfile, mergeProfiles } from './access/profile.js';
import type { ExecuteOptions } from './execute.js';
import type { QueryProfile } from './query-profile.js';
import { type PostedTable, PostedTables, receiveTable } from './scan/posted-tables.js';
import { createScanProfile } from './scan/scan-profile.js';
import { columnTotals } from './table-totals.js';

/** Nanoseconds of tests on one segment's index values, past which a count is left to a pipeline. */
const TEST_ALLOWANCE = 4e6;
/** Nanoseconds of counting that are worth a worker's help, and how many more for each value that it must be sent. */
const SHARING_COST = 300_000;
const POST_KEY = 1000;
/** What a worker that is just starting saves of a count: it runs cold code, on a core that V8's compiler also wants. */
const NEW_WORKER_SHARE = 1 / 16;

type Count = number | undefined;

/**
 * Answers a query of nothing but counts over one table with kernels alone: no pipeline, no compiled code.
 * Undefined if it is another kind of query, or some filter needs a compiled scan.
 */
export async function countByIndex(
  { plan, columns }: Query,
  options: ExecuteOptions,
  profile: QueryProfile,
): Promise<Batch | undefined> {
  const aggregate = plan.kind === 'project' ? plan.inputs[0] : plan;
  if (aggregate.kind !== 'aggregate' || aggregate.keys.length > 0) return undefined;
  const [scan] = aggregate.inputs;
  if (scan.kind !== 'scan') return undefined;
  const filtersOfEach: ScanFilters['filters'][] = [];
  for (const column of columns) {
    const source = sourceOf(plan, column);
    const call = source.kind === 'column' ? withId(aggregate.calls, source.id) : undefined;
    if (call?.name !== 'count' || (call.argument && call.argument.kind !== 'column')) return undefined;
    filtersOfEach.push(call.argument ? [...scan.filters, not(isNull(call.argument))] : scan.filters);
  }
  const scanProfile = createScanProfile(false, 0);
  const counts: Vector[] = [];
  for (const filters of filtersOfEach) {
    // Only the first count is recorded, so that rows are not reported as removed twice.
    const recorded = counts.length === 0 ? scanProfile.access : createProfile(false);
    const counting = new TableCount(scan.table, { columns: scan.columns, filters }, options, recorded).run();
    const count = counting instanceof Promise ? await counting : counting;
    if (count === undefined) return undefined;
    counts.push(vectorOf([count], BIGINT));
  }
  profile.scans.set(scan, { profile: scanProfile, joinFilters: [] });
  return { length: 1, columns: counts };
}

/** The caller's thread counts segment by segment, and calls in workers once its own pace shows that they would help. */
class TableCount {
  private readonly table: Table;
  private readonly scan: ScanFilters;
  private readonly options: ExecuteOptions;
  private readonly profile: AccessProfile;
  private readonly access: AccessPath;

  constructor(table: Table, scan: ScanFilters, options: ExecuteOptions, profile: AccessProfile) {
    this.table = table;
    this.scan = scan;
    this.options = options;
    this.profile = profile;
    this.access = new AccessPath(scan, options.settings, profile, true);
  }

  run(): Count | Promise<Count> {
    const { table } = this;
    const condition = this.access.loneCondition;
    const keeper = condition && columnTotals(table, condition.definition);
    const covered = keeper?.of(table);
    const first = covered?.segments.length ?? 0;
    const known = condition && covered ? countInTotals(covered.totals, condition.set, condition.nulls) : 0;
    if (covered) this.profile.RowsBitmapIndexFiltered += totalRows(covered.totals) - known;
    if (first === table.segments.length) return known;
    const start = performance.now();
    const count = this.countFrom(first, known);
    if (condition) keeper?.charge(performance.now() - start, first, table, condition.definition.id, this.options.pool);
    return count;
  }

  private countFrom(first: number, known: number): Count | Promise<Count> {
    const { access, table } = this;
    const { pool } = this.options;
    const { length } = table.segments;
    let total = known;
    let fastest = Infinity;
    for (let segment = first, now = performance.now(), start = now; segment < length; segment++) {
      const count = countSegment(access, table, segment, pool.context);
      if (count === undefined) return undefined;
      total += count;
      const before = now;
      now = performance.now();
      // A first segment also pays for compiling kernels, so it alone says little.
      fastest = Math.min(fastest, now - before);
      const expected = (segment > first || pool.started > 0 ? fastest : 0) * 1e6 * (length - segment - 1);
      const isLong = expected > SHARING_COST + access.keys * POST_KEY || (now - start) * 1e6 > HOP_COST;
      if (isLong && segment + 2 < length) return this.share(segment + 1, total, expected);
    }
    return total;
  }

  private async share(first: number, known: number, expected: number): Promise<Count> {
    const { table, scan, access, profile } = this;
    const { pool, settings, signal } = this.options;
    // A server's own thread has requests to answer. Any other works beside the workers.
    const givesWay = pool.serving && expected > HOP_COST;
    const workers = givesWay ? pool.size : pool.isWorthUsing(expected * NEW_WORKER_SHARE) ? pool.size - 1 : 0;
    const claims = new Int16Array(new SharedArrayBuffer(2 * table.segments.length)).fill(CALLER, 0, first);
    const stop = (): void => claimRest(claims);
    const tables = pool.context.local(PostedTables);
    const shares = Array.from({ length: workers }, (_, worker) => {
      const start = claims.length - 1 - Math.floor(((claims.length - first) * worker) / (workers + 1));
      const share = { table: tables.post(table, worker), scan, settings, claims, worker, start };
      const counting = pool.run(countShare, share, worker);
      counting.catch(() => tables.forget(worker));
      return Promise.allSettled([counting]);
    });
    signal?.addEventListener('abort', stop);
    const own = givesWay
      ? []
      : await Promise.allSettled([countClaimed(access, table, pool.context, claims, CALLER, first, 1)]);
    // A worker that came too late to claim a segment is not waited for.
    const needed = shares.map((share, worker) => (givesWay || claims.includes(worker + 1) ? share : []));
    const outcomes = await Promise.all(needed);
    signal?.removeEventListener('abort', stop);
    throwIfAborted(signal);
    const counts = own.map((outcome) => settledValue<Count>(outcome));
    for (const [outcome] of outcomes) {
      if (!outcome) continue;
      counts.push(settledValue(outcome).count);
      mergeProfiles(profile, settledValue(outcome).profile);
    }
    return counts.reduce(
      (total, count) => (total === undefined || count === undefined ? undefined : total + count),
      known,
    );
  }
}

function settledValue<T>(outcome: PromiseSettledResult<T>): T {
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

function countSegment(access: AccessPath, { segments, schema }: Table, segment: number, context: ThreadContext): Count {
  return attempt(TEST_ALLOWANCE, () => access.count(viewSegment(context, segments[segment], schema)));
}

/** A segment's claim is 0 until a thread takes it: a worker with its number plus one. */
const CALLER = -1;

/** Ends a count early. */
function claimRest(claims: Int16Array): void {
  for (let segment = 0; segment < claims.length; segment++) Atomics.compareExchange(claims, segment, 0, CALLER);
}

/** Goes once round the segments, so that each thread meets much the same files in every query. */
async function countClaimed(
  access: AccessPath,
  table: Table,
  context: ThreadContext,
  claims: Int16Array,
  claimant: number,
  start: number,
  direction: number,
): Promise<Count> {
  const slice = new TimeSlice();
  let total = 0;
  try {
    for (let turn = 0; turn < claims.length; turn++) {
      const segment = (start + direction * turn + claims.length) % claims.length;
      if (Atomics.compareExchange(claims, segment, 0, claimant) !== 0) continue;
      const count = countSegment(access, table, segment, context);
      if (count === undefined) return undefined;
      total += count;
      if (slice.expired) await slice.renew();
    }
    return total;
  } finally {
    claimRest(claims);
  }
}

interface CountShare {
  readonly table: PostedTable;
  readonly scan: ScanFilters;
  readonly settings: PlanSettings;
  readonly claims: Int16Array;
  readonly worker: number;
  readonly start: number;
}

export const countShare: Task<CountShare, { count: Count; profile: AccessProfile }> = {
  name: 'query.count',
  async run({ table, scan, settings, claims, worker, start }, context) {
    const profile = createProfile(false);
    const access = new AccessPath(scan, settings, profile, true);
    const count = await countClaimed(access, receiveTable(table, context), context, claims, worker + 1, start, -1);
    return { count, profile };
  },
};
