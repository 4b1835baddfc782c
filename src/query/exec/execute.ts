import { peek } from '../../core/borrowed.js';
import { throwIfAborted } from '../../core/errors.js';
import type { Borrower } from '../../core/loan.js';
import type { Batch } from '../../core/vector.js';
import type { WorkerPool } from '../../core/worker-pool.js';
import type { Query } from '../logical/plan.js';
import type { PlanSettings } from '../settings.js';
import { Executor } from './executor.js';
import { countByIndex } from './index-count.js';
import { needing } from './pipeline/open-pipeline.js';
import { Scheduler } from './pipeline/scheduler.js';
import { QueryProfile, type QueryStats } from './query-profile.js';
import { copyOut } from './relation.js';
import { WaveLender } from './wave-lender.js';

export { NO_STATS, type QueryStats } from './query-profile.js';

export interface ExecuteOptions {
  readonly pool: WorkerPool;
  readonly settings: PlanSettings;
  readonly signal?: AbortSignal | undefined;
  /** Keeps rows and times for each plan node. */
  readonly analyze?: boolean;
}

/** One run of a planned query. When `collect`, `stream` or `lendTo` ends, however it ends, no thread is still reading. */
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
    const counted = await this.countAtOnce();
    if (counted) return [counted];
    const { plan, columns } = this.query;
    const executor = this.createExecutor();
    try {
      const relation = await executor.collect(
        await executor.openWhole(plan, needing([], columns)),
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
      await executor.close();
    }
  }

  /** Does no more work until the batches so far have been taken. */
  stream(): AsyncGenerator<Batch> {
    return this.streamTo(async function* ({ batches }) {
      // A lender that does not lend gives copies.
      for await (const batch of batches) yield peek(batch);
    }, false);
  }

  /** Streams the rows to a reader that does not keep them, and so needs no copy. */
  lendTo<T>(borrower: Borrower<T>): AsyncGenerator<T> {
    return this.streamTo(borrower, true);
  }

  private async *streamTo<T>(reader: Borrower<T>, lends: boolean): AsyncGenerator<T> {
    const counted = await this.countAtOnce();
    if (counted) return yield* reader({ batches: [counted] });
    const lender = new WaveLender(this.createExecutor(), this.query, lends);
    try {
      yield* reader(lender);
    } finally {
      await lender.close();
    }
  }

  private countAtOnce(): Promise<Batch | undefined> | undefined {
    throwIfAborted(this.options.signal);
    return this.options.analyze ? undefined : countByIndex(this.query, this.options, this.profile);
  }

  private createExecutor(): Executor {
    const { pool, settings, signal } = this.options;
    return new Executor(new Scheduler(pool, signal), settings, this.profile);
  }
}

export function execute(query: Query, options: ExecuteOptions): Execution {
  return new Execution(query, options);
}
