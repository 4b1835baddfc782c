import { BitloomError, throwIfAborted } from '../../../core/errors.js';
import { type Task, TimeSlice } from '../../../core/threads/tasks.js';
import { HOP_COST, type WorkerPool } from '../../../core/threads/worker-pool.js';
import type { Allocate } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import { Arenas, releaseArena } from '../memory/arena.js';
import { PostedTables } from '../scan/posted-tables.js';
import { costPerRow } from './costs.js';
import type { MorselRange, MorselSource, Pipeline } from './pipeline.js';
import { morselsIn, PipelineRun, type RunReport, runPipeline, runShare } from './run.js';

/** An export of more nanoseconds keeps the caller's thread busy writing. A shorter one leaves it free to take morsels. */
const LONG_EXPORT_COST = 64_000_000;

/** Thrown on the caller's thread when work runs far past its estimate. */
const NEEDS_WORKERS = Symbol('needs workers');

/** Nanoseconds for which the caller's thread may be held by one step of work that it shares with workers. */
const MAX_CALLER_STEP = 12_000_000;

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
    return this.shareTasks(task, inputs, this.pool.helpers > 0 && cost / inputs.length <= MAX_CALLER_STEP);
  }

  /** Into how many tasks work of this cost is worth dividing. */
  parallelism(cost: number): number {
    return cost < this.pool.inlineBudget ? 1 : this.pool.size;
  }

  /**
   * As `parallelism`, but at most `most`, and two tasks for each thread if that makes them short enough for the caller's
   * thread to take its share. That saves starting a worker in its place. More tasks would cost more than the worker.
   */
  shortTasks(cost: number, most: number): number {
    const threads = this.parallelism(cost);
    const steps = Math.ceil(cost / threads / MAX_CALLER_STEP);
    const isHalved = this.pool.helpers > 0 && steps === 2 && 2 * threads <= most;
    return isHalved ? 2 * threads : Math.max(Math.min(threads, most), 1);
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
    const modes = pipeline.source.kind === 'scan' ? pipeline.source.modes : undefined;
    const modesBefore = modes?.slice();
    try {
      if (threads === 0) return { reports: [await this.runHere(run, range)], morsels };
      if (this.pool.helpers > 0 && suitsCaller(pipeline, run.source))
        return { reports: await this.runShared(pipeline, range, arena, threads, true), morsels };
    } catch (error) {
      if (error !== NEEDS_WORKERS) throw error;
      if (modesBefore) modes?.set(modesBefore);
    }
    return { reports: await this.runShared(pipeline, range, arena, threads || this.pool.size, false), morsels };
  }

  /** Shared memory that lasts as long as the query. */
  allocator(purpose: string): Allocate {
    return this.pool.context.local(Arenas).get(this.arena).allocator(purpose);
  }

  /** For work that was given to workers some other way, and may have left memory in their arenas. */
  noteWorkers(): void {
    this.usedWorkers = true;
  }

  /** Frees an arena on every thread. No task may still be using it. */
  async release(arena = this.arena): Promise<void> {
    const { pool, usedWorkers } = this;
    if (usedWorkers) await pool.broadcast(releaseArena, { arena, reservedBytes: pool.context.memory.reservedBytes });
    else pool.context.local(Arenas).release(arena);
  }

  /** How many workers a range of morsels is worth. None, if it is for the caller's thread. */
  private threadsFor(pipeline: Pipeline, source: MorselSource, { start, end }: MorselRange): number {
    const { pool } = this;
    const { sink } = pipeline;
    const perRow = costPerRow(pipeline);
    if (sink.kind === 'collect' && sink.exported && sink.limit === Infinity) {
      // Every wave will be wanted, so they are placed alike.
      return source.cost(perRow, HOP_COST) < HOP_COST ? 0 : pool.size;
    }
    const share = Math.max(end - start, 1) / Math.max(source.morsels, 1);
    const cost = source.cost(perRow, Math.max(HOP_COST / share, pool.inlineBudget));
    // The caller's thread works alone only if the whole pipeline, and not just this range, is cheap enough.
    return cost * share < HOP_COST || (cost < pool.inlineBudget && pool.keepsInline(cost * share)) ? 0 : pool.size;
  }

  private runHere(run: PipelineRun, range: MorselRange): Promise<RunReport> {
    const claim = (): boolean => {
      throwIfAborted(this.signal);
      return true;
    };
    return run.run(range, morselsIn(range, run.source), claim, this.slice);
  }

  /** On up to `most` threads, of which the caller's may be one. */
  private async runShared(
    pipeline: Pipeline,
    range: MorselRange,
    arena: number,
    most: number,
    withCaller: boolean,
  ): Promise<RunReport[]> {
    const { pool, signal } = this;
    this.usedWorkers = true;
    const count = range.end - range.start;
    const allocate = pool.context.local(Arenas).get(arena).allocator('a query');
    const claims = allocate(Uint8Array, count).fill(0);
    const stop = allocate(Uint8Array, 1).fill(0);
    const halt = (): void => void Atomics.store(stop, 0, 1);
    const tables = pool.context.local(PostedTables);
    const threads = Math.max(Math.min(most, count), 1);
    const workers = threads - Number(withCaller);
    const boundary = (thread: number): number => range.start + Math.floor((count * thread) / threads);
    const giveUpIfSlow = (): void => {
      if (this.slice.overrun) throw NEEDS_WORKERS;
    };
    pool.wake(workers);
    const runOn = async (thread: number): Promise<RunReport> => {
      const share = { arena, range, own: { start: boundary(thread), end: boundary(thread + 1) }, claims, stop };
      try {
        if (thread < workers)
          return await pool.run(runPipeline, { ...share, pipeline: tables.postPipeline(pipeline, thread) }, thread);
        // The workers are sent their shares meanwhile.
        await this.pause();
        return await runShare(pipeline, share, pool.context, this.slice, giveUpIfSlow);
      } catch (error) {
        if (thread < workers) tables.forget(thread);
        halt();
        throw error;
      }
    };
    const leader = withCaller ? workers : 0;
    const lead = runOn(leader);
    const shares = Array.from({ length: threads }, async (_, thread) =>
      thread === leader ? [await lead] : this.join(thread, lead, () => runOn(thread)),
    );
    signal?.addEventListener('abort', halt);
    try {
      return (await this.settle(shares)).flat();
    } finally {
      signal?.removeEventListener('abort', halt);
    }
  }

  /** Each thread takes the next input as it finishes one. If the caller's is among them, one worker fewer is needed. */
  private async shareTasks<Input, Output>(
    task: Task<Input, Output>,
    inputs: readonly Input[],
    withCaller: boolean,
  ): Promise<Output[]> {
    const { pool } = this;
    const outputs = new Array<Output>(inputs.length);
    let next = 0;
    const drain = async (run: (input: Input) => Promise<Output>, spared = 0): Promise<void> => {
      while (next < inputs.length - spared) {
        const at = next++;
        throwIfAborted(this.signal);
        outputs[at] = await run(inputs[at]);
      }
    };
    const here = async (input: Input): Promise<Output> => {
      await this.pause();
      return task.run(input, pool.context);
    };
    const onIdlest = (input: Input): Promise<Output> => pool.run(task, input);
    const workers = Math.min(pool.size, inputs.length) - Number(withCaller);
    pool.wake(workers);
    const lead = drain(withCaller ? here : onIdlest);
    const joining = (worker: number, spared = 0): Promise<unknown> =>
      this.join(worker, lead, () => drain(withCaller ? (input) => pool.run(task, input, worker) : onIdlest, spared));
    const numbers = Array.from({ length: workers }, (_, worker) => worker);
    // A helper keeps a second input waiting, since it cannot be given another while the caller's thread is busy.
    // The last inputs wait for no thread in particular, or one could be left with two while another has none.
    const working = numbers.slice(withCaller ? 0 : 1).map((worker) => joining(worker));
    const waiting = withCaller ? numbers.map((worker) => joining(worker, pool.size)) : [];
    await this.settle<unknown>([lead, ...working, ...waiting]);
    return outputs;
  }

  /**
   * Has a worker join in work that `lead` would otherwise finish alone. A worker that is still starting gets no work
   * until it is ready, so nobody waits for it. If it is ready too late to help, it gives no output.
   */
  private async join<Output>(worker: number, lead: Promise<unknown>, work: () => Promise<Output>): Promise<Output[]> {
    const loading = this.pool.loading(worker);
    const isLate = loading && (await Promise.race([loading, Promise.allSettled([lead])])) !== undefined;
    return isLate ? [] : [await work()];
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

/**
 * Whether the caller's thread may take morsels. Not for a long export, nor for a spill, whose writes cannot be undone
 * if a slow morsel has to start again on a worker.
 */
function suitsCaller(pipeline: Pipeline, source: MorselSource): boolean {
  const { sink } = pipeline;
  const perRow = costPerRow(pipeline);
  if (sink.kind !== 'collect' || !sink.exported) return sink.kind !== 'spill' && perRow * PAGE_ROWS < MAX_CALLER_STEP;
  return source.cost(perRow, LONG_EXPORT_COST) < Math.min(LONG_EXPORT_COST, source.morsels * MAX_CALLER_STEP);
}
