import { BitloomError } from '../../../core/errors.js';
import type { Borrower } from '../../../core/memory/loan.js';
import type { Field } from '../../../core/values/types.js';
import type { Batch } from '../../../core/vectors/vector.js';
import type { Execution, QueryStats } from '../../exec/execute.js';
import type { RowStream } from '../outcome.js';

/** A running query that keeps its snapshot until its last row is read, it fails, or it is closed. */
export class QueryStream implements RowStream {
  readonly fields: readonly Field[];
  readonly batches: AsyncIterable<Batch>;
  readonly notes: readonly string[];
  private readonly execution: Execution;
  private readonly release: (failed: boolean) => void;
  private source: AsyncIterator<unknown> | undefined;
  private ending: Promise<void> | undefined;

  constructor(
    fields: readonly Field[],
    execution: Execution,
    release: (failed: boolean) => void,
    notes: readonly string[],
  ) {
    this.fields = fields;
    this.notes = notes;
    this.execution = execution;
    this.release = release;
    this.batches = this.read(execution.stream());
  }

  get stats(): QueryStats {
    return this.execution.stats;
  }

  lendTo<T>(borrower: Borrower<T>): AsyncIterable<T> {
    return this.read(this.execution.lendTo(borrower));
  }

  close(): Promise<void> {
    return this.end(false);
  }

  private async *read<T>(source: AsyncIterator<T>): AsyncGenerator<T> {
    this.source = source;
    try {
      // A reader must never take a stream that was closed beneath it for a complete one.
      while (!this.ending) {
        const next = await source.next();
        if (next.done) return;
        yield next.value;
      }
      throw new BitloomError('cancelled', 'the stream was closed before its last row');
    } catch (error) {
      await this.end(true);
      throw error;
    } finally {
      await this.end(false);
    }
  }

  private end(failed: boolean): Promise<void> {
    this.ending ??= this.stop(failed);
    return this.ending;
  }

  private async stop(failed: boolean): Promise<void> {
    try {
      await this.source?.return?.();
    } finally {
      this.release(failed);
    }
  }
}
