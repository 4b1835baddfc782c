import { BitloomError } from '../../../core/errors.js';
import { supervised } from '../../../core/threads/work-meter.js';
import type { SqlType } from '../../../core/values/types.js';
import { type Batch, sliceBatch, valueAt } from '../../../core/vectors/vector.js';
import { batchOf } from '../../../core/vectors/vector-builder.js';
import { gatherBatch } from '../../../core/vectors/vector-ops.js';
import { PAGE_ROWS } from '../../../segment/segment.js';
import type { RecursiveOperator } from '../../physical/operators.js';
import type { Executor } from '../executor.js';
import { joinRelations, type Relation, relationBytes, relationOfBatch } from '../relation.js';
import { AddedRows, RECURSIVE_ROWS } from './added-rows.js';
import { type RowStep, rowStepOf, type StepRow } from './row-step.js';
import { SeenRows } from './seen-rows.js';
import { stepSupervisor, TOO_MUCH } from './standing-pipeline.js';
import { RecursiveStep } from './step.js';

/** A step is interpreted row by row while its input is within both of these limits. */
const FEW = { rows: 64, bytes: 1 << 14 };
/** Interpreted rows are stored as a batch, and the thread yields, once they reach either of these limits. */
const RUN = { rows: 4096, characters: 1 << 16 };

export async function runRecursive(executor: Executor, operator: RecursiveOperator): Promise<Relation> {
  const recursion = new Recursion(executor, operator);
  try {
    return await recursion.take(Infinity);
  } finally {
    recursion.close();
  }
}

/** One run of a recursive node. Its rows lie in the executor's arena. */
export class Recursion {
  private readonly executor: Executor;
  private readonly operator: RecursiveOperator;
  private readonly types: readonly SqlType[];
  private readonly added: AddedRows;
  private readonly seen: SeenRows | undefined;
  private readonly step: RecursiveStep;
  private rowStep: RowStep | undefined;
  /** What the last step added. Undefined before the start. */
  private previous: Relation | undefined;
  private failure: BitloomError | undefined;

  constructor(executor: Executor, operator: RecursiveOperator) {
    const { scheduler } = executor;
    this.executor = executor;
    this.operator = operator;
    this.types = operator.plan.columns.map(({ type }) => type);
    this.added = new AddedRows(this.types, scheduler.allocator(RECURSIVE_ROWS));
    this.seen = operator.plan.distinct ? new SeenRows(this.types.length, scheduler.pool.context.memory) : undefined;
    this.step = new RecursiveStep(executor, operator);
    // EXPLAIN ANALYZE counts rows in pipelines.
    this.rowStep = executor.profile.analyze ? undefined : rowStepOf(operator.plan);
  }

  get isOver(): boolean {
    return this.previous?.length === 0;
  }

  /** Runs steps until they have added `wanted` more rows, or one adds none. */
  async take(wanted: number): Promise<Relation> {
    const { added } = this;
    if (this.failure) throw this.failure;
    try {
      while (added.length < wanted && !this.isOver) {
        await this.executor.scheduler.pause();
        this.previous = await this.advance(wanted - added.length);
      }
    } catch (error) {
      // A reader that wants only some rows may never need the step that overflowed or divided by zero.
      if (wanted === Infinity || !(error instanceof BitloomError) || error.code !== 'data') throw error;
      this.failure = error;
    }
    return added.take();
  }

  close(): void {
    this.seen?.close();
  }

  private async advance(wanted: number): Promise<Relation> {
    const { executor, operator, previous, rowStep } = this;
    if (!previous) {
      const [start] = operator.inputs;
      const pipelines = await executor.open(start, []);
      const rows = await executor.collect(pipelines, operator.plan.sources[0], start.plan, RECURSIVE_ROWS);
      return this.keep(rows.batches);
    }
    if (rowStep && previous.length <= FEW.rows && relationBytes(previous) <= FEW.bytes)
      return this.interpretSteps(previous, rowStep, wanted);
    return this.step.run(previous, (rows) => this.keep(rows));
  }

  /** Adds a step's rows, and gives those that are new. */
  private async keep(batches: readonly Batch[]): Promise<Relation> {
    const kept: Relation[] = [];
    for (const batch of batches) {
      for (let start = 0; start < batch.length; start += PAGE_ROWS) {
        if (kept.length > 0) await this.executor.scheduler.pause();
        kept.push(this.added.add(this.unseen(sliceBatch(batch, start, Math.min(start + PAGE_ROWS, batch.length)))));
      }
    }
    return joinRelations(kept, this.types);
  }

  private unseen(batch: Batch): Batch {
    const { seen } = this;
    if (!seen) return batch;
    const places = new Int32Array(batch.length);
    let count = 0;
    for (let place = 0; place < batch.length; place++) if (seen.add(this.rowAt(batch, place))) places[count++] = place;
    return count === batch.length ? batch : gatherBatch(batch, places, count);
  }

  /** Runs several steps, and gives the rows of the last. */
  private interpretSteps(previous: Relation, rowStep: RowStep, wanted: number): Relation {
    const { seen, types, added } = this;
    let last = previous.batches.flatMap((batch) =>
      Array.from({ length: batch.length }, (_, at) => this.rowAt(batch, at)),
    );
    const made: StepRow[] = [];
    try {
      supervised(stepSupervisor(this.executor), () => {
        const most = Math.min(wanted, RUN.rows);
        for (let characters = 0; last.length > 0 && made.length < most && characters < RUN.characters; ) {
          last = last.map(rowStep).filter((row): row is StepRow => row !== undefined && (!seen || seen.add(row)));
          for (const row of last) {
            made.push(row);
            for (const value of row) if (typeof value === 'string') characters += value.length;
          }
        }
      });
    } catch (error) {
      if (error !== TOO_MUCH) throw error;
      this.rowStep = undefined;
    } finally {
      added.add(batchOf(made, types));
    }
    return relationOfBatch(batchOf(last, types), types);
  }

  private rowAt({ columns }: Batch, place: number): StepRow {
    return columns.map((vector, i) => valueAt(vector, place, this.types[i]));
  }
}
