import type { Borrowed } from '../../core/memory/borrowed.js';
import type { Loan } from '../../core/memory/loan.js';
import type { Bounds } from '../../core/values/values.js';
import type { Batch, BytesVector } from '../../core/vectors/vector.js';
import type { Layout } from '../compile/layout.js';
import { sameDictionary } from '../compile/layout.js';
import type { ColumnExpr } from '../expr/expr.js';
import type { Operator } from '../physical/operators.js';
import type { Executor } from './executor.js';
import { streamInWaves } from './expanding-waves.js';
import { newArena } from './pipeline/scheduler.js';
import { copyOut, type Relation, relationBytes } from './relation.js';
import type { Streaming } from './waves.js';

/** A smaller wave is copied instead, since a borrower that gathers many would keep a whole arena for each. */
const FEWEST_BYTES_LENT = 1 << 20;
/** A wave is also copied if lending it would put more than this share of the memory limit on loan. */
const LENT_MEMORY_SHARE = 1 / 8;
/**
 * That limit on loans is waived while all memory in use, plus another such wave, stays under this share of the limit.
 */
const ROOMY_MEMORY_SHARE = 3 / 4;

const FEWEST_ROWS_FOR_WORKER = 2000;

/** A wave's arena, which can go once `neededUntil` of the stream's rows have been given back. */
interface WaveMemory {
  readonly arena: number;
  neededUntil: number;
  lentBytes: number;
}

/** A query's rows as a stream, and the memory of its waves. Unless it `lends`, every batch is the reader's to keep. */
export class WaveLender implements Loan, Streaming {
  readonly batches: AsyncGenerator<Borrowed<Batch>>;
  expectedRows: number | undefined;
  private readonly executor: Executor;
  private readonly lends: boolean;
  private waves: WaveMemory[] = [];
  /** The latest of each column. */
  private readonly dictionaries: BytesVector[] = [];
  private layouts: readonly (Layout | undefined)[] = [];
  private rowsOut = 0;
  private rowsBack = 0;

  constructor(executor: Executor, root: Operator, columns: readonly ColumnExpr[], lends: boolean) {
    this.executor = executor;
    this.lends = lends;
    this.batches = this.read(root, columns);
  }

  get exported(): boolean {
    return this.lends;
  }

  giveBack(rows: number): void {
    this.rowsBack += rows;
  }

  expect(rows: number): void {
    this.expectedRows = rows;
  }

  describe(layouts: readonly (Layout | undefined)[]): void {
    this.layouts = layouts;
  }

  boundsOf(column: number): Bounds<number> | undefined {
    return this.layouts[column];
  }

  async nextArena(): Promise<number> {
    await this.releaseUpTo(this.rowsBack);
    const arena = newArena();
    this.waves.push({ arena, neededUntil: 0, lentBytes: 0 });
    return arena;
  }

  /** Stops the query, and frees all its memory. */
  async close(): Promise<void> {
    await this.batches.return(undefined);
    await Promise.all([this.releaseUpTo(Infinity), this.executor.close()]);
  }

  private async *read(root: Operator, columns: readonly ColumnExpr[]): AsyncGenerator<Batch> {
    // The worker starts while the columns are being opened.
    if (this.lends && (root.plan.estimatedRows ?? 0) > FEWEST_ROWS_FOR_WORKER) this.executor.scheduler.pool.wake(1);
    for await (const relation of streamInWaves(this.executor, root, columns, this)) {
      this.rowsOut += relation.length;
      for (const batch of this.lend(relation) ? relation.batches : copyOut(relation)) {
        yield this.lends ? this.withKnownDictionaries(batch) : batch;
        await this.executor.scheduler.pause();
      }
    }
  }

  /** Each message from a worker has its own copy of a dictionary, and batches stay coded only if they share one. */
  private withKnownDictionaries({ length, columns }: Batch): Batch {
    const { dictionaries } = this;
    const known = columns.map((vector, at) => {
      if (vector.kind !== 'dictionary') return vector;
      if (!dictionaries[at] || !sameDictionary(dictionaries[at], vector.dictionary))
        dictionaries[at] = vector.dictionary;
      return { ...vector, dictionary: dictionaries[at] };
    });
    return { length, columns: known };
  }

  /** Keeps the latest wave's memory for the relation's sake, if that is worthwhile. */
  private lend(relation: Relation): boolean {
    const bytes = relationBytes(relation);
    const lent = this.waves.reduce((total, wave) => total + wave.lentBytes, bytes);
    const { limit, reservedBytes, cachedBytes } = this.executor.scheduler.pool.context.memory;
    const fits = lent <= limit * LENT_MEMORY_SHARE || reservedBytes + cachedBytes + bytes <= limit * ROOMY_MEMORY_SHARE;
    if (!this.lends || bytes < FEWEST_BYTES_LENT || !fits) return false;
    const latest = this.waves.at(-1);
    if (latest) Object.assign(latest, { neededUntil: this.rowsOut, lentBytes: bytes });
    return true;
  }

  private async releaseUpTo(rows: number): Promise<void> {
    const done = this.waves.filter(({ neededUntil }) => neededUntil <= rows);
    this.waves = this.waves.filter(({ neededUntil }) => neededUntil > rows);
    await Promise.all(done.map(({ arena }) => this.executor.scheduler.release(arena)));
  }
}
