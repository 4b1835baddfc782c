import { BitloomError, throwIfAborted } from '../../../core/errors.js';
import { type Task, TimeSlice } from '../../../core/tasks.js';
import type { Allocate } from '../../../core/vector-ops.js';
import { HOP_COST, type WorkerPool } from '../../../core/worker-pool.js';
import { Arenas, releaseArena } from '../memory/arena.js';
import { PostedTables } from '../scan/posted-tables.js';
import { costPerRow } from './costs.js';
import type { Pipeline, Source } from './pipeline.js';
import { type MorselRange, morselsIn, PipelineRun, type RunReport, runPipeline } from './run.js';

/** An export of fewer nanoseconds starts one worker only, since each must compile every column's loops for itself. */
const SECOND_WORKER_COST = 16_000_000;

/** Thrown on the caller's thread when work runs far past its estimate. */
const NEEDS_WORKERS = Symbol('needs workers');

let arenaCount = 0;

export function newArena(): number {
  return arenaCount++;
}

/** Places one query's work on threads, and owns the memory that the work leaves behind. */
export class Scheduler {
  readonly pool: WorkerPool;
  readonly slice = new TimeSlice();
  /** Holds what passes between the query's pipelines. */
  readonly arena = newArena();
  private readonly signal: AbortSignal | undefined;
  private usedWorkers = false;

  constructor(pool: WorkerPool, signal: AbortSignal | undefined) {
    this.pool = pool;
    this.signal = signal;
  }

  /** Lets other work in if the query has held the thread for long, and throws if it was cancelled. */
  async pause(): Promise<void> {
    if (this.slice.expired) await this.slice.renew();
    throwIfAborted(this.signal);
  }

  /** Runs a task once for each input. `cost` is for them all, in nanoseconds. */
  async runTasks<Input, Output>(task: Task<Input, Output>, inputs: readonly Input[], cost: number): Promise<Output[]> {
    await this.pause();
    if (this.pool.keepsInline(cost))
      return this.settle(inputs.map(async (input) => task.run(input, this.pool.context)));
    this.usedWorkers = true;
    return this.settle(inputs.map((input) => this.pool.run(task, input)));
  }

  /** Into how many tasks work of this cost is worth dividing. */
  parallelism(cost: number): number {
    return cost < this.pool.inlineBudget ? 1 : this.pool.size;
  }

  /** Runs all of a pipeline's morsels, or those of them in `wanted`. Also tells how many it has. */
  async runPipeline(
    pipeline: Pipeline,
    wanted?: MorselRange,
    arena = this.arena,
  ): Promise<{ reports: RunReport[]; morsels: number }> {
    await this.pause();
    const run = new PipelineRun(pipeline, this.pool.context, arena, () => {
      throw NEEDS_WORKERS;
    });
    const { morsels } = run.source;
    const range = { start: wanted?.start ?? 0, end: Math.min(wanted?.end ?? morsels, morsels) };
    const threads = this.threadsFor(pipeline, run.source, range);
    if (threads === 0) {
      const modes = pipeline.source.kind === 'scan' ? pipeline.source.modes : undefined;
      const modesBefore = modes?.slice();
      try {
        return { reports: [await this.runHere(run, range)], morsels };
      } catch (error) {
        if (error !== NEEDS_WORKERS) throw error;
        if (modesBefore) modes?.set(modesBefore);
      }
    }
    const workers = threads || this.pool.size;
    this.pool.wake(Math.min(workers, morsels));
    return { reports: await this.runOnWorkers(pipeline, range, arena, workers), morsels };
  }

  /** Shared memory that lasts as long as the query. */
  allocator(purpose: string): Allocate {
    return this.pool.context.local(Arenas).get(this.arena).allocator(purpose);
  }

  /** Frees an arena on every thread. No task may still be using it. */
  async release(arena = this.arena): Promise<void> {
    const { pool, usedWorkers } = this;
    if (usedWorkers) await pool.broadcast(releaseArena, { arena, reservedBytes: pool.context.memory.reservedBytes });
    else pool.context.local(Arenas).release(arena);
  }

  /** How many workers a range of morsels is worth. None, if it is for the caller's thread. */
  private threadsFor(pipeline: Pipeline, source: Source, { start, end }: MorselRange): number {
    const { pool } = this;
    const { sink } = pipeline;
    const perRow = costPerRow(pipeline);
    if (sink.kind === 'collect' && sink.exported && sink.limit === Infinity) {
      // Every wave will be wanted, so they are placed alike.
      const cost = source.cost(perRow, SECOND_WORKER_COST);
      if (cost < HOP_COST) return 0;
      return cost < SECOND_WORKER_COST ? Math.max(1, pool.started) : pool.size;
    }
    const share = Math.max(end - start, 1) / Math.max(source.morsels, 1);
    const cost = source.cost(perRow, Math.max(HOP_COST / share, pool.inlineBudget));
    // Workers are done without only if the whole pipeline can be.
    return cost * share < HOP_COST || (cost < pool.inlineBudget && pool.keepsInline(cost * share)) ? 0 : pool.size;
  }

  private runHere(run: PipelineRun, range: MorselRange): Promise<RunReport> {
    const morsels = morselsIn(range);
    run.source.prioritize?.(morsels);
    const claim = (): boolean => {
      throwIfAborted(this.signal);
      return true;
    };
    return run.run(morsels, claim, this.slice);
  }

  private async runOnWorkers(
    pipeline: Pipeline,
    range: MorselRange,
    arena: number,
    most: number,
  ): Promise<RunReport[]> {
    const { pool, signal } = this;
    this.usedWorkers = true;
    const count = range.end - range.start;
    const allocate = pool.context.local(Arenas).get(arena).allocator('a query');
    const claims = allocate(Uint8Array, count).fill(0);
    const stop = allocate(Uint8Array, 1).fill(0);
    const halt = (): void => void Atomics.store(stop, 0, 1);
    const tables = pool.context.local(PostedTables);
    const workers = Math.max(Math.min(most, count), 1);
    const boundary = (worker: number): number => range.start + Math.floor((count * worker) / workers);
    const shares = Array.from({ length: workers }, async (_, worker) => {
      const own = { start: boundary(worker), end: boundary(worker + 1) };
      try {
        return await pool.run(
          runPipeline,
          { pipeline: tables.postPipeline(pipeline, worker), arena, range, own, claims, stop },
          worker,
        );
      } catch (error) {
        tables.forget(worker);
        halt();
        throw error;
      }
    });
    signal?.addEventListener('abort', halt);
    try {
      return await this.settle(shares);
    } finally {
      signal?.removeEventListener('abort', halt);
    }
  }

  /** Waits for every task even if one fails, since each may be reading memory or files that are about to go. */
  private async settle<Output>(tasks: readonly Promise<Output>[]): Promise<Output[]> {
    const results = await Promise.allSettled(tasks);
    throwIfAborted(this.signal);
    const errors = results.flatMap((result) => (result.status === 'rejected' ? [result.reason as unknown] : []));
    if (errors.length === 0) return results.map((result) => (result as PromiseFulfilledResult<Output>).value);
    throw errors.find((error) => !(error instanceof BitloomError && error.code === 'cancelled')) ?? errors[0];
  }
}
