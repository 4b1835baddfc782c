import type { RecordBatch } from 'apache-arrow';
import { guarded, rethrow } from '../../core/errors.js';
import { type Borrower, type Loan, watchLoan } from '../../core/memory/loan.js';
import type { WorkerPool } from '../../core/threads/worker-pool.js';
import type { TimeZone } from '../../core/values/time-zones.js';
import type { Field } from '../../core/values/types.js';
import { type Batch, sliceBatch } from '../../core/vectors/vector.js';
import type { WriteOptions } from '../../formats/write-options.js';
import type { QueryStats } from '../../query/exec/execute.js';
import { uniquelyNamed } from '../../query/statements/field-names.js';
import { type Outcome, type RowStream, rowsOutcome } from '../../query/statements/outcome.js';
import { invalid } from '../arguments.js';
import { type Column, columnsOf, Result } from './result.js';

/** Few enough that turning a chunk into objects or text does not hold up the event loop. */
const CHUNK_VALUES = 1 << 13;

/** Ends the stream of a cursor that can no longer be read. So nothing that a stream holds may refer to its cursor. */
const ABANDONED = new FinalizationRegistry<RowStream>((stream) => {
  // There is nobody left to tell of a failure.
  stream.close().catch(() => undefined);
});

/** The key of a cursor's method that only the front ends call. The package does not export it. */
export const READ_COLUMNS = Symbol('read columns');

interface CursorColumns {
  readonly fields: readonly Field[];
  readonly zone: TimeZone;
  readonly batches: AsyncIterator<Batch>;
}

interface RowCounter {
  rows: number;
}

/**
 * A statement whose rows are produced as they are read, in one of three forms. It keeps its snapshot until the
 * reading ends; call `close` if it is not read, or it is kept until the cursor is garbage collected.
 */
export class Cursor implements AsyncIterable<Result> {
  readonly command: string;
  readonly columns: readonly Column[];
  readonly #source: RowStream | Outcome;
  readonly #pool: WorkerPool;
  readonly #zone: TimeZone;
  readonly #read: RowCounter = { rows: 0 };
  #started = false;

  constructor(command: string, source: RowStream | Outcome, pool: WorkerPool, zone: TimeZone) {
    this.command = ('command' in source && source.command) || command;
    this.columns = columnsOf(source.fields);
    this.#source = source;
    this.#pool = pool;
    this.#zone = zone;
    if ('close' in source) ABANDONED.register(this, source);
  }

  /** The columns' names with no suffix on repeats. */
  get labels(): string[] {
    return this.#source.fields.map(({ name }) => name);
  }

  /** Rows changed, or rows read so far. */
  get rowCount(): number {
    return 'rowCount' in this.#source ? this.#source.rowCount : this.#read.rows;
  }

  /** What a COPY passed over or converted, in sentences for the user. */
  get notes(): readonly string[] {
    return ('notes' in this.#source && this.#source.notes) || [];
  }

  get stats(): QueryStats {
    return this.#source.stats;
  }

  /** The rows as a run of small results. */
  async *[Symbol.asyncIterator](): AsyncGenerator<Result> {
    const { fields } = this.#source;
    const chunkRows = Math.ceil(CHUNK_VALUES / Math.max(fields.length, 1));
    for await (const batch of this.#batches()) {
      for (let start = 0; start < batch.length; start += chunkRows) {
        if (start > 0) await new Promise(setImmediate);
        const chunk = sliceBatch(batch, start, Math.min(start + chunkRows, batch.length));
        yield new Result(this.command, rowsOutcome(fields, [chunk], this.stats), this.#zone);
      }
    }
  }

  async *recordBatches(): AsyncGenerator<RecordBatch> {
    const { toRecordBatch } = await import('../../formats/arrow/to-arrow.js');
    const fields = uniquelyNamed(this.#source.fields);
    for await (const batch of this.#batches()) yield guarded(() => toRecordBatch(fields, batch));
  }

  /** The rows as the bytes of a file. */
  async *encode(
    format: WriteOptions['format'],
    options: Omit<WriteOptions, 'format'> = {},
  ): AsyncGenerator<Uint8Array> {
    try {
      const { keepable, rowExporter } = await import('../../formats/export.js');
      const source = this.#start();
      const write = rowExporter(uniquelyNamed(source.fields), { ...options, format }, this.#pool, this.#zone);
      const counting = countingFor(write, this.#read);
      yield* keepable('lendTo' in source ? source.lendTo(counting) : counting(source));
    } catch (error) {
      rethrow(error);
    } finally {
      await this.close();
    }
  }

  /** The rows as the engine holds them. No batch is empty. */
  [READ_COLUMNS](): CursorColumns {
    return { fields: this.#source.fields, zone: this.#zone, batches: this.#batches() };
  }

  async close(): Promise<void> {
    if ('close' in this.#source) await this.#source.close().catch(rethrow);
  }

  async *#batches(): AsyncGenerator<Batch> {
    try {
      for await (const batch of this.#start().batches) {
        this.#read.rows += batch.length;
        if (batch.length > 0) yield batch;
      }
    } catch (error) {
      rethrow(error);
    }
  }

  #start(): RowStream | Outcome {
    if (this.#started) throw invalid('a cursor can be read only once');
    this.#started = true;
    return this.#source;
  }
}

function counted(loan: Loan, counter: RowCounter): Loan {
  return watchLoan(loan, ({ length }) => {
    counter.rows += length;
  });
}

function countingFor<T>(borrower: Borrower<T>, counter: RowCounter): Borrower<T> {
  return (loan) => borrower(counted(loan, counter));
}
