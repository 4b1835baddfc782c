import { throwIfAborted } from '../../core/errors.js';
import { sum } from '../../core/sum.js';
import type { Batch } from '../../core/vector.js';
import { vectorBytes } from '../../core/vector-ops.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import type { Query } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { Executor } from './executor.js';
import { countByIndex } from './index-count.js';
import { needing } from './pipeline/open-pipeline.js';
import { Scheduler } from './pipeline/scheduler.js';
import { QueryProfile, type QueryStats } from './query-profile.js';
import { allocateCopy, concatRelation, type Relation, sliceRelation } from './relation.js';
import { readInWaves } from './waves.js';

export { NO_STATS, type QueryStats } from './query-profile.js';

export interface ExecuteOptions {
  readonly pool: WorkerPool;
  readonly settings: PlanSettings;
  readonly signal?: AbortSignal | undefined;
  /** Keeps rows and times for each plan node. */
  readonly analyze?: boolean;
}

/** Result batches are cut to about this size, so that copying one never holds the thread for long. */
const BATCH_BYTES = 4 << 20;

/** One run of a planned query. When `collect` or `stream` ends, however it ends, no thread is still reading. */
export class Execution {
  readonly profile: QueryProfile;
  readonly query: Query;
  readonly options: ExecuteOptions;

  constructor(query: Query, options: ExecuteOptions) {
    this.query = query;
    this.options = options;
    this.profile = new QueryProfile(options.analyze ?? false);
  }

  get stats(): QueryStats {
    return this.profile.stats;
  }

  /** The whole result, which must fit in the memory limit. */
  async collect(): Promise<Batch[]> {
    const counted = this.countAtOnce();
    if (counted) return [counted];
    const { plan, columns } = this.query;
    const executor = this.createExecutor();
    try {
      const relation = await executor.collect(
        await executor.open(plan, needing([], columns), []),
        columns,
        plan,
        'the result',
      );
      const batches: Batch[] = [];
      for (const batch of copyOut(relation)) {
        batches.push(batch);
        await executor.scheduler.pause();
      }
      return batches;
    } finally {
      await executor.scheduler.release();
    }
  }

  /** Does no more work until the batches so far have been taken. */
  async *stream(): AsyncGenerator<Batch> {
    const counted = this.countAtOnce();
    if (counted) return yield counted;
    const executor = this.createExecutor();
    try {
      for await (const relation of readInWaves(executor, this.query.plan, this.query.columns, 'recycle')) {
        for (const batch of copyOut(relation)) {
          yield batch;
          await executor.scheduler.pause();
        }
      }
    } finally {
      await executor.scheduler.release();
    }
  }

  private countAtOnce(): Batch | undefined {
    const { pool, settings, signal, analyze } = this.options;
    throwIfAborted(signal);
    return analyze ? undefined : countByIndex(this.query, pool.context, settings, this.profile);
  }

  private createExecutor(): Executor {
    const { pool, settings, signal } = this.options;
    return new Executor(new Scheduler(pool, signal), settings, this.profile);
  }
}

export function execute(query: Query, options: ExecuteOptions): Execution {
  return new Execution(query, options);
}

/** Moves rows out of a query's arena, into batches that the garbage collector owns. */
function* copyOut(relation: Relation): Generator<Batch> {
  const bytes = sum(relation.batches, ({ columns }) => sum(columns, vectorBytes));
  const step = Math.min(PAGE_ROWS, Math.ceil((relation.length * BATCH_BYTES) / Math.max(bytes, 1)));
  for (let start = 0; start < relation.length; start += step) {
    yield concatRelation(sliceRelation(relation, start, start + step), allocateCopy);
  }
}
