// Visits each segment of a table once, with no pipeline and no compiled code.

import { throwIfAborted } from '../../core/errors.js';
import { type Task, type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import { HOP_COST } from '../../core/threads/worker-pool.js';
import type { Table } from '../../table/catalog.js';
import { type SegmentView, viewSegment } from '../../table/read/segment-view.js';
import { type AccessProfile, createProfile, mergeProfiles } from './access/profile.js';
import type { ExecuteOptions } from './execute.js';
import { type PostedTable, PostedTables, receiveTable } from './scan/posted-tables.js';

/**
 * A pass is shared with workers if it takes this many nanoseconds, plus the second figure for each key sent to them.
 */
const SHARING_COST = 300_000;
const POST_KEY = 1000;
/**
 * The share of a count's time that a newly started worker saves. It is small, since the worker runs cold code on a core
 * that V8's compiler also wants.
 */
const NEW_WORKER_SHARE = 1 / 16;

/** One thread's part of a pass. */
export interface SegmentTallier<Tallies> {
  readonly tallies: Tallies;
  /** How many ranges of values its filters name. */
  readonly keys: number;
  /** False, with nothing added, if the segment must or should be left to a scan. */
  add(view: SegmentView, segment: number): boolean;
  /** Adds another thread's. */
  merge(tallies: Tallies): void;
}

/** The caller's thread goes segment by segment, and calls in workers once its own pace shows that they would help. */
export class SegmentPass<Spec, Tallies> {
  /** Whether a worker took some segment. */
  usedWorkers = false;
  private readonly task: PassTask<Spec, Tallies>;
  private readonly table: Table;
  private readonly spec: Spec;
  private readonly tallier: SegmentTallier<Tallies>;
  private readonly options: ExecuteOptions;
  private readonly profile: AccessProfile;

  constructor(
    task: PassTask<Spec, Tallies>,
    table: Table,
    spec: Spec,
    tallier: SegmentTallier<Tallies>,
    options: ExecuteOptions,
    profile: AccessProfile,
  ) {
    this.task = task;
    this.table = table;
    this.spec = spec;
    this.tallier = tallier;
    this.options = options;
    this.profile = profile;
  }

  /**
   * Tallies segments, and returns those that need a scan. After the first such segment the rest are not tried, since
   * most would need one too. `knownCost` is the nanoseconds that the pass is sure to take.
   */
  from(first: number, knownCost = 0): readonly number[] | Promise<readonly number[]> {
    const { tallier } = this;
    const { segments, schema } = this.table;
    const { pool } = this.options;
    const { length } = segments;
    const sharingCost = SHARING_COST + tallier.keys * POST_KEY;
    if (knownCost > sharingCost) return this.share(first, knownCost);
    let fastest = Infinity;
    for (let segment = first, now = performance.now(), start = now; segment < length; segment++) {
      if (!tallier.add(viewSegment(pool.context, segments[segment], schema), segment))
        return [...segments.keys()].slice(segment);
      const before = now;
      now = performance.now();
      // A first segment also pays for compiling kernels, so it alone says little.
      fastest = Math.min(fastest, now - before);
      const expected = (segment > first || pool.started > 0 ? fastest : 0) * 1e6 * (length - segment - 1);
      const isLong = expected > sharingCost || (now - start) * 1e6 > HOP_COST;
      if (isLong && segment + 2 < length) return this.share(segment + 1, expected);
    }
    return [];
  }

  private async share(first: number, expected: number): Promise<readonly number[]> {
    const { task, table, spec, tallier, profile } = this;
    const { pool, signal } = this.options;
    // A server's own thread has requests to answer. Any other works beside the workers.
    const givesWay = pool.serving && expected > HOP_COST;
    const workers = givesWay ? pool.size : pool.isWorthUsing(expected * NEW_WORKER_SHARE) ? pool.size - 1 : 0;
    const claims = new Int16Array(new SharedArrayBuffer(2 * table.segments.length)).fill(CALLER, 0, first);
    const stop = (): void => leaveRest(claims);
    const tables = pool.context.local(PostedTables);
    const shares = Array.from({ length: workers }, (_, worker) => {
      const start = claims.length - 1 - Math.floor(((claims.length - first) * worker) / (workers + 1));
      const share = { table: tables.post(table, worker), spec, detailed: profile.detailed, claims, worker, start };
      const counting = pool.run(task, share, worker);
      counting.catch(() => tables.forget(worker));
      return Promise.allSettled([counting]);
    });
    signal?.addEventListener('abort', stop);
    const own = givesWay
      ? []
      : await Promise.allSettled([tallyClaimed(tallier, table, pool.context, claims, CALLER, first, 1)]);
    // A worker that came too late to claim a segment is not waited for.
    const needed = shares.map((share, worker) => (givesWay || claims.includes(worker + 1) ? share : []));
    const outcomes = (await Promise.all(needed)).flat();
    this.usedWorkers = claims.some((claim) => claim > 0);
    signal?.removeEventListener('abort', stop);
    throwIfAborted(signal);
    const left = own.flatMap((outcome) => settledValue<number[]>(outcome));
    for (const share of outcomes.map(settledValue)) {
      tallier.merge(share.tallies);
      mergeProfiles(profile, share.profile);
      left.push(...share.failed);
    }
    return [...left, ...[...claims.keys()].filter((segment) => claims[segment] === NOBODY)];
  }
}

function settledValue<T>(outcome: PromiseSettledResult<T>): T {
  if (outcome.status === 'rejected') throw outcome.reason;
  return outcome.value;
}

/** A segment's claim is 0 until a thread takes it: a worker with its number plus one. */
const CALLER = -1;
const NOBODY = -2;

/** Ends a pass early. */
function leaveRest(claims: Int16Array): void {
  for (let segment = 0; segment < claims.length; segment++) Atomics.compareExchange(claims, segment, 0, NOBODY);
}

/**
 * Claims and tallies segments in one lap that starts at the thread's own place, so each thread reuses the files that it
 * has open. Returns the segment that it claimed and could not answer, if any.
 */
async function tallyClaimed(
  tallier: SegmentTallier<unknown>,
  { segments, schema }: Table,
  context: ThreadContext,
  claims: Int16Array,
  claimant: number,
  start: number,
  direction: number,
): Promise<number[]> {
  const slice = new TimeSlice();
  try {
    for (let turn = 0; turn < claims.length; turn++) {
      const segment = (start + direction * turn + claims.length) % claims.length;
      if (Atomics.compareExchange(claims, segment, 0, claimant) !== 0) continue;
      if (!tallier.add(viewSegment(context, segments[segment], schema), segment)) return [segment];
      if (slice.expired) await slice.renew();
    }
    return [];
  } finally {
    leaveRest(claims);
  }
}

interface PassShare<Spec> {
  readonly table: PostedTable;
  readonly spec: Spec;
  readonly detailed: boolean;
  readonly claims: Int16Array;
  readonly worker: number;
  readonly start: number;
}

export type PassTask<Spec, Tallies> = Task<
  PassShare<Spec>,
  { tallies: Tallies; failed: number[]; profile: AccessProfile }
>;

/** The task by which a worker shares in one kind of pass. */
export function passTask<Spec, Tallies>(
  name: string,
  create: (spec: Spec, profile: AccessProfile, context: ThreadContext) => SegmentTallier<Tallies>,
): PassTask<Spec, Tallies> {
  return {
    name,
    async run({ table, spec, detailed, claims, worker, start }, context) {
      const profile = createProfile(detailed);
      const tallier = create(spec, profile, context);
      const failed = await tallyClaimed(tallier, receiveTable(table, context), context, claims, worker + 1, start, -1);
      return { tallies: tallier.tallies, failed, profile };
    },
  };
}
