import { closedError, throwIfAborted } from '../../core/errors.js';
import { sum } from '../../core/sum.js';
import { inParallel } from '../../core/threads/concurrency.js';
import { ignoreFailure } from '../files/disk.js';
import { type FinishedRewrite, installRewrites, type Rewrite, rewriteTask, tailSource } from '../seal/rewrite.js';
import { SegmentGauge } from '../seal/segment-size.js';
import type { DatabaseState } from '../state/database-state.js';
import { HeldMemory } from '../state/held-memory.js';
import { openJobs } from '../state/job-records.js';
import type { TableState } from '../state/table-state.js';
import { tailFullness } from '../write/append.js';
import { Turns } from '../write/turns.js';
import type { Writer } from '../write/writer.js';
import { nextMerges, vacuumMerges, WHILE_BUSY, WHILE_IDLE } from './compaction-policy.js';
import { measuredSegments } from './measure.js';

/** The database counts as idle once no user has changed it for this long. */
const IDLE_MS = 1000;

/** An idle database flushes tails that are at least this full. A smaller one costs too little to deserve a file. */
const IDLE_FLUSH_SHARE = 1 / 64;

/** Once all tables' tails take this share of the memory limit, the largest is flushed, full or not. */
const TAILS_MEMORY_SHARE = 1 / 8;

/** After a failure, such as a full disk, the pause before the next attempt starts here and doubles. */
const FIRST_BACKOFF_MS = 1000;
const LAST_BACKOFF_MS = 600_000;

/** The sources of each rewrite that one commit installs. */
type SourceGroups = readonly Rewrite['sources'][];

/** Does one kind of rewrite, a step at a time, for as long as `choose` finds one. */
interface Lane {
  readonly turns: Turns;
  readonly choose: (table: TableState, state: DatabaseState) => SourceGroups | undefined;
  running: boolean;
  backoff: number;
  notBefore: number;
}

function createLane(choose: Lane['choose']): Lane {
  return { turns: new Turns(), choose, running: false, backoff: FIRST_BACKOFF_MS, notBefore: 0 };
}

/** Flushes tails and merges segments in the background. The two have a lane each, so no flush waits for a long merge. */
export class Compactor {
  private readonly writer: Writer;
  private readonly flushes = createLane((table, state) => this.chooseFlush(table, state));
  private readonly merges = createLane((table, state) => this.chooseMerge(table, state));
  /** Lists of segments in which there is nothing to merge until the database is idle. */
  private readonly settled = new WeakSet<TableState['sealed']>();
  private idle = false;
  private readonly idleTimer: NodeJS.Timeout;
  private revisions = 0;
  private readonly tailsMemory: HeldMemory;

  constructor(writer: Writer) {
    this.writer = writer;
    this.tailsMemory = new HeldMemory(writer.pool.context.memory);
    this.idleTimer = setTimeout(() => this.becomeIdle(), IDLE_MS).unref();
  }

  /** Called after each commit. */
  wake(): void {
    if (this.writer.closing) return;
    const { durable } = this.writer.committer;
    this.tailsMemory.set(durable.tailBytes());
    const revisions = sum(durable.tableStates, (table) => table.revision);
    if (revisions !== this.revisions) {
      this.revisions = revisions;
      this.idle = false;
      this.idleTimer.refresh();
    }
    for (const lane of [this.flushes, this.merges]) {
      if (!lane.running && performance.now() >= lane.notBefore && this.findWork(lane)) this.drain(lane);
    }
  }

  /** Rows written after the call began may stay as they are. */
  async vacuum(tableId: number, signal?: AbortSignal): Promise<void> {
    const { committer, limits, pool } = this.writer;
    const find = (): TableState | undefined => committer.durable.tableById(tableId);
    const run = async (table: TableState, step: SourceGroups): Promise<void> => {
      if (!(await this.rewrite(table, step, { signal }))) throw closedError();
    };
    await this.flushes.turns.run(async () => {
      const { start = 0, rows = 0 } = find()?.tail ?? {};
      for (let table = find(); table && table.tail.start < start + rows; table = find()) {
        await run(table, [[tailSource(table, limits.segmentRows)]]);
      }
    }, signal);
    await this.merges.turns.run(async () => {
      const pin = this.writer.pin();
      const table = pin.snapshot.tableById(tableId);
      try {
        if (!table) return;
        const threads = Math.min(pool.size, 2);
        const sealed = await measuredSegments(pool, table, threads, signal);
        const steps = vacuumMerges(sealed, new SegmentGauge(limits, table.schema.columns.length));
        await inParallel(steps, threads, (step) => run(table, step));
      } finally {
        pin.release();
      }
    }, signal);
  }

  /** Lets the rewrites under way commit, or else a series of short-lived processes would never compact. */
  async stop(): Promise<void> {
    clearTimeout(this.idleTimer);
    this.tailsMemory.set(0);
    for (const { turns } of [this.flushes, this.merges]) await turns.run(() => {});
  }

  private becomeIdle(): void {
    this.idle = true;
    this.wake();
  }

  private chooseFlush(table: TableState, state: DatabaseState): SourceGroups | undefined {
    const { limits, pool } = this.writer;
    const { tail } = table;
    const isFull = tailFullness(tail, limits) >= (this.idle ? IDLE_FLUSH_SHARE : 1);
    const isCrowding =
      state.tailBytes() > pool.context.memory.limit * TAILS_MEMORY_SHARE &&
      state.tableStates.every((other) => other.tail.plainBytes <= tail.plainBytes);
    return isFull || isCrowding ? [[tailSource(table, limits.segmentRows)]] : undefined;
  }

  private chooseMerge({ id, sealed, schema }: TableState, state: DatabaseState): SourceGroups | undefined {
    // A table with an open job is left alone: a merge would discard the job's work on the merged segments.
    if ((!this.idle && this.settled.has(sealed)) || openJobs(state, id).length > 0) return undefined;
    const empty = new SegmentGauge(this.writer.limits, schema.columns.length);
    const step = nextMerges(sealed, empty, this.idle ? WHILE_IDLE : WHILE_BUSY);
    if (!step) this.settled.add(sealed);
    return step;
  }

  private findWork(lane: Lane): { table: TableState; step: SourceGroups } | undefined {
    const state = this.writer.committer.durable;
    for (const table of state.tableStates) {
      const step = lane.choose(table, state);
      if (step) return { table, step };
    }
    return undefined;
  }

  private async drain(lane: Lane): Promise<void> {
    // With two workers or fewer, both lanes use the first, which leaves the other for users' writes.
    const worker = this.writer.pool.size <= 2 ? 0 : undefined;
    const step = async (): Promise<boolean> => {
      const work = this.findWork(lane);
      if (work) await this.rewrite(work.table, work.step, { worker });
      return work !== undefined;
    };
    lane.running = true;
    try {
      while (!this.writer.closing && (await lane.turns.run(step)));
      lane.backoff = FIRST_BACKOFF_MS;
    } catch (error) {
      // The rows are safe where they are. VACUUM, or a writer that must flush, meets the same error and reports it.
      lane.notBefore = performance.now() + lane.backoff;
      lane.backoff = Math.min(2 * lane.backoff, LAST_BACKOFF_MS);
      ignoreFailure(error);
    } finally {
      lane.running = false;
    }
  }

  /**
   * `table` must be durable: the rows of a commit that then failed could be confused with later ones.
   * If the store starts to close, this commits the rewrites done so far, and returns whether that was all.
   */
  private async rewrite(
    table: TableState,
    step: SourceGroups,
    { signal, worker }: { signal?: AbortSignal; worker?: number },
  ): Promise<boolean> {
    const { writer } = this;
    const pin = writer.pin();
    const staging = writer.stagings.begin();
    try {
      const finished: FinishedRewrite[] = [];
      for (const sources of step) {
        throwIfAborted(signal);
        if (writer.closing) break;
        const rewrite = { target: staging.target(table.schema), sources };
        finished.push({ ...rewrite, ...(await writer.pool.run(rewriteTask, rewrite, worker)) });
      }
      if (finished.length === 0) return false;
      await writer.update((head) => {
        const current = head.tableById(table.id);
        const next = current && installRewrites(current, finished);
        return next && next !== current ? head.withTable(next) : head;
      }, signal);
      return finished.length === step.length;
    } finally {
      staging.release();
      pin.release();
    }
  }
}
