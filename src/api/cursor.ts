import type { RecordBatch } from 'apache-arrow';
import { type Loan, watchLoan } from '../core/loan.js';
import { type Batch, sliceBatch } from '../core/vector.js';
import type { WorkerPool } from '../core/worker-pool.js';
import type { WriteOptions } from '../formats/write-options.js';
import type { QueryStats } from '../query/exec/execute.js';
import { uniquelyNamed } from '../query/statements/field-names.js';
import { type Outcome, type RowStream, rowsOutcome } from '../query/statements/outcome.js';
import { invalid } from './arguments.js';
import { type Column, columnsOf, Result } from './result.js';

/** Few enough that turning a chunk into objects or text does not hold up the event loop. */
const CHUNK_VALUES = 1 << 13;

/**
 * A statement whose rows are produced as they are read, in one of three forms. It keeps its snapshot until the
 * reading ends; call `close` if it is not read.
 */
export class Cursor implements AsyncIterable<Result> {
  readonly command: string;
  readonly columns: readonly Column[];
  readonly #source: RowStream | Outcome;
  readonly #pool: WorkerPool;
  #rowsRead = 0;
  #started = false;

  constructor(command: string, source: RowStream | Outcome, pool: WorkerPool) {
    this.command = ('command' in source && source.command) || command;
    this.columns = columnsOf(source.fields);
    this.#source = source;
    this.#pool = pool;
  }

  /** The columns' names with no suffix on repeats. */
  get labels(): string[] {
    return this.#source.fields.map(({ name }) => name);
  }

  /** Rows changed, or rows read so far. */
  get rowCount(): number {
    return 'rowCount' in this.#source ? this.#source.rowCount : this.#rowsRead;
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
        yield new Result(this.command, rowsOutcome(fields, [chunk], this.stats));
      }
    }
  }

  async *recordBatches(): AsyncGenerator<RecordBatch> {
    const { toRecordBatch } = await import('../formats/arrow/to-arrow.js');
    const fields = uniquelyNamed(this.#source.fields);
    for await (const batch of this.#batches()) yield toRecordBatch(fields, batch);
  }

  /** The rows as the bytes of a file. */
  async *encode(
    format: WriteOptions['format'],
    options: Omit<WriteOptions, 'format'> = {},
  ): AsyncGenerator<Uint8Array> {
    try {
      const { keepable, rowExporter } = await import('../formats/export.js');
      const source = this.#start();
      const write = rowExporter(uniquelyNamed(source.fields), { ...options, format }, this.#pool);
      const counting = (loan: Loan): AsyncIterable<Uint8Array> => write(this.#counted(loan));
      yield* keepable('lendTo' in source ? source.lendTo(counting) : counting(source));
    } finally {
      await this.close();
    }
  }

  async close(): Promise<void> {
    if ('close' in this.#source) await this.#source.close();
  }

  async *#batches(): AsyncGenerator<Batch> {
    for await (const batch of this.#start().batches) {
      this.#rowsRead += batch.length;
      if (batch.length > 0) yield batch;
    }
  }

  #start(): RowStream | Outcome {
    if (this.#started) throw invalid('a cursor can be read only once');
    this.#started = true;
    return this.#source;
  }

  #counted(loan: Loan): Loan {
    return watchLoan(loan, ({ length }) => {
      this.#rowsRead += length;
    });
  }
}
