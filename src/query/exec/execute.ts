import { throwIfAborted } from '../../core/errors.js';
import { peek } from '../../core/memory/borrowed.js';
import type { Borrower } from '../../core/memory/loan.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { Batch } from '../../core/vectors/vector.js';
import type { ColumnExpr } from '../expr/expr.js';
import type { Query } from '../logical/plan.js';
import { Lowering } from '../physical/lower.js';
import { type IndexAggregateOperator, needing, type Operator } from '../physical/operators.js';
import type { PlanSettings } from '../settings.js';
import { runIndexAggregate } from './aggregate/index-aggregate.js';
import { Executor } from './executor.js';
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
  readonly plan: Operator;
  readonly columns: readonly ColumnExpr[];
  readonly options: ExecuteOptions;

  constructor({ plan, columns }: Query, options: ExecuteOptions) {
    this.plan = new Lowering(options.pool.context, options.settings).lower(plan, needing([], columns));
    this.columns = columns;
    this.options = options;
    this.profile = new QueryProfile(options.analyze ?? false);
  }

  get stats(): QueryStats {
    return this.profile.stats;
  }

  /** The whole result, which must fit in the memory limit. */
  async collect(): Promise<Batch[]> {
    const { plan, columns } = this;
    const executor = this.createExecutor();
    try {
      if (isTotal(plan)) return await this.count(executor, plan);
      const relation = await executor.collect(await executor.openWhole(plan), columns, plan.plan, 'the result');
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
      // Without `lends`, the lender gives copies that the caller may keep.
      for await (const batch of batches) yield peek(batch);
    }, false);
  }

  /** Streams the rows to a reader that does not keep them, and so needs no copy. */
  lendTo<T>(borrower: Borrower<T>): AsyncGenerator<T> {
    return this.streamTo(borrower, true);
  }

  private async *streamTo<T>(reader: Borrower<T>, lends: boolean): AsyncGenerator<T> {
    if (isTotal(this.plan)) return yield* reader({ batches: await this.collect() });
    const lender = new WaveLender(this.createExecutor(), this.plan, this.columns, lends);
    try {
      yield* reader(lender);
    } finally {
      await lender.close();
    }
  }

  private async count(executor: Executor, operator: IndexAggregateOperator): Promise<Batch[]> {
    const { plan } = operator;
    if (this.profile.analyze) this.profile.startNode(plan);
    const { length, columns } = await runIndexAggregate(executor, operator);
    this.profile.addRowsOf(plan, length);
    const picked = this.columns.map(({ id }) => columns[plan.calls.findIndex(({ column }) => column.id === id)]);
    return [{ length, columns: picked }];
  }

  private createExecutor(): Executor {
    throwIfAborted(this.options.signal);
    return new Executor(this.options, this.profile);
  }
}

/**
 * Whether the plan gives one row of counts. That row lies in no arena, so it is returned with no pipeline to copy it.
 */
function isTotal(operator: Operator): operator is IndexAggregateOperator {
  return operator.kind === 'indexAggregate' && operator.grouping === undefined && operator.inputs[0].kind === 'scan';
}
