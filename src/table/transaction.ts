import { BitloomError } from '../core/errors.js';
import type { RelationName } from '../core/names.js';
import { TimeSlice } from '../core/threads/tasks.js';
import type { WorkerPool } from '../core/threads/worker-pool.js';
import type { Batch } from '../core/vectors/vector.js';
import type { LabelledLoad, SegmentEntry, Snapshot, TableSchema, View } from './catalog.js';
import type { TableChange, TableSpec } from './definitions.js';
import { alterTable, needsEmptyTail } from './schema/alter.js';
import { requireNoNulls } from './schema/constraints.js';
import { createTable, createView, dropTable, dropView } from './schema/objects.js';
import { changeSchemas, type SchemaChange } from './schema/schemas.js';
import type { SegmentLimits } from './seal/segment-size.js';
import type { DatabaseState } from './state/database-state.js';
import { cancelJob, finishJob, isOpen, openJobs } from './state/job-records.js';
import { withLoad } from './state/labelled-loads.js';
import type { Pin } from './state/pins.js';
import { RowRemover } from './state/row-remover.js';
import { isIdentity, restarted, withCounters } from './state/sequences.js';
import { type TableState, withoutRows } from './state/table-state.js';
import { append, appendSegments, flushTail } from './write/append.js';
import { type Rows, takeIn } from './write/intake.js';
import { checkAddonsFor, checkAddonsForJobs } from './write/needed-addons.js';
import type { Staging, Workplace } from './write/staging.js';
import { TableConversion } from './write/table-conversion.js';
import type { Writer } from './write/writer.js';

/** Gives the row ids in the first column to `remover`, and passes on the other columns. */
async function* removing(rows: Rows, remover: RowRemover): AsyncIterable<Batch> {
  const slice = new TimeSlice();
  for await (const { length, columns } of rows) {
    const [rowIds, ...values] = columns;
    if (rowIds.kind !== 'number') throw new Error('row ids must be held as numbers');
    remover.addRowIds(rowIds.values, length);
    yield { length, columns: values };
    if (slice.expired) await slice.renew();
  }
}

/**
 * Holds the writer's turn, which is the sole right to change the database, and a private version of the database that
 * each call replaces. Await each call before the next. A call that throws leaves the transaction as it was.
 */
export class Transaction implements Workplace {
  readonly pool: WorkerPool;
  readonly limits: SegmentLimits;
  private readonly writer: Writer;
  private readonly passTurn: () => void;
  /** The state that the transaction began with. It needs no pin, since only the holder of the turn can drop a file. */
  private readonly base: DatabaseState;
  private current: DatabaseState;
  private ownStaging: Staging | undefined;
  private ended = false;

  constructor(writer: Writer, passTurn: () => void) {
    this.writer = writer;
    this.pool = writer.pool;
    this.limits = writer.limits;
    this.passTurn = passTurn;
    this.base = writer.committer.head;
    this.current = this.base;
  }

  /** With the transaction's own writes so far. Readable until the transaction ends. */
  get snapshot(): Snapshot {
    return this.state;
  }

  /** Keeps the sweeper from removing the files written for this transaction, until it ends. */
  get staging(): Staging {
    this.checkOpen();
    this.ownStaging ??= this.writer.stagings.begin();
    return this.ownStaging;
  }

  /** For a reader that may outlive the transaction. */
  pin(): Pin {
    return this.writer.pins.pin(this.state);
  }

  /** Adds rows that have every column, in schema order, already of its type. Checks NOT NULL and keys. Returns the count. */
  async append(name: RelationName, rows: Batch | Rows): Promise<number> {
    const table = this.state.requireTable(name);
    checkAddonsFor(table.schema);
    const intake = await takeIn(this, table.schema, 'columns' in rows ? [rows] : rows);
    if (intake.count > 0) this.revise(await append(this, table, intake));
    return intake.count;
  }

  /** Adds segments, oldest first, to the table of that name or id. They were written for `schema`, under a staging. */
  async addSegments(
    table: RelationName | number,
    schema: TableSchema,
    segments: readonly SegmentEntry[],
  ): Promise<void> {
    const found = typeof table === 'number' ? this.state.tableById(table) : this.state.requireTable(table);
    if (!found) throw new BitloomError('not_found', `table "${schema.name}" was dropped while rows were being written`);
    checkAddonsFor(found.schema);
    if (segments.length > 0) this.revise(await appendSegments(this, found, schema, segments));
  }

  /** The first column of `rows` holds 'rowId's from a scan of the current `snapshot`. Returns how many were live. */
  async deleteRows(name: RelationName, rows: Rows): Promise<number> {
    const remover = new RowRemover(this.state.requireTable(name));
    for await (const _ of removing(rows, remover));
    if (remover.count > 0) this.revise(remover.finish());
    return remover.count;
  }

  /**
   * As `deleteRows`, and appends the other columns. All old rows go before any new one comes, so keys may be swapped.
   * Two rows left with one key are an error in every keyed model, since merging them would lose a row.
   */
  async replaceRows(name: RelationName, rows: Rows): Promise<number> {
    const table = this.state.requireTable(name);
    const remover = new RowRemover(table);
    const { schema } = table;
    checkAddonsFor(schema);
    const strict: TableSchema = schema.model === 'duplicate' ? schema : { ...schema, model: 'primary' };
    const intake = await takeIn(this, strict, removing(rows, remover));
    if (intake.count === 0) return 0;
    this.revise({ ...(await append(this, { ...remover.finish(), schema: strict }, intake)), schema });
    return intake.count;
  }

  recordLoad(table: RelationName, load: Omit<LabelledLoad, 'tableId'>): void {
    const tableId = this.state.requireTable(table).id;
    this.current = this.state.with({ loads: withLoad(this.state.loads, { ...load, tableId }) });
  }

  truncate(name: RelationName, restartIdentity = false): void {
    const table = withoutRows(this.state.requireTable(name));
    const columns = restartIdentity ? table.schema.columns.filter(isIdentity) : [];
    this.revise(columns.reduce((next, column) => restarted(next, column), table));
  }

  createTable(spec: TableSpec): void {
    const next = createTable(this.state, spec);
    checkAddonsFor(next.requireTable(spec).schema);
    this.current = next;
  }

  dropTable(name: RelationName): void {
    this.current = dropTable(this.state, name);
  }

  /** Returns the id of the job that records the change, and carries it out if that takes time. */
  async alterTable(name: RelationName, change: TableChange): Promise<number> {
    const before = this.state.requireTable(name);
    if (change.kind === 'setNullable' && !change.nullable) await requireNoNulls(this.pool.context, before, change.name);
    const table = needsEmptyTail(change) ? await flushTail(this, before) : before;
    const next = alterTable(this.state.withTable(table), table, change);
    const job = next.jobs[next.jobs.length - 1];
    if (isOpen(job)) checkAddonsForJobs(next);
    this.current = next;
    return job.id;
  }

  /** Does the work of those jobs in `ids` that change a column's type, so that the calls that follow see the new one. */
  async convertNow(ids: readonly number[], signal?: AbortSignal): Promise<void> {
    let { state } = this;
    for (const job of state.jobs.filter(isOpen)) {
      const table = state.tableById(job.tableId);
      if (!table || job.work.kind !== 'convert' || !ids.includes(job.id)) continue;
      const conversion = new TableConversion(this, job.work);
      state = finishJob(state.withRevised(await conversion.finish(table, signal)), job);
    }
    this.current = state;
  }

  /** Cancels a table's unfinished jobs, or those of them in `ids`. Returns how many. */
  cancelJobs(table: RelationName, ids?: readonly number[]): number {
    const jobs = openJobs(this.state, this.state.requireTable(table).id).filter((job) => ids?.includes(job.id) ?? true);
    this.current = jobs.reduce((state, job) => cancelJob(state, job, 'cancelled by the user'), this.state);
    return jobs.length;
  }

  changeSchemas(change: SchemaChange): void {
    this.current = changeSchemas(this.state, change);
  }

  createView(view: View, replace = false): void {
    this.current = createView(this.state, view, replace);
  }

  dropView(name: RelationName): void {
    this.current = dropView(this.state, name);
  }

  /** Gives a function that undoes every change made after this call. */
  checkpoint(): () => void {
    const saved = this.state;
    return () => {
      this.current = saved;
    };
  }

  /** Undoes all of `work`'s changes if it throws. */
  async atomically<T>(work: () => T | Promise<T>): Promise<T> {
    const undo = this.checkpoint();
    try {
      return await work();
    } catch (error) {
      undo();
      throw error;
    }
  }

  /** Resolves when the changes are durable. The next writer's turn starts sooner. */
  async commit(): Promise<void> {
    const written = this.writer.committer.commit(this.base, this.state);
    this.ended = true;
    this.passTurn();
    try {
      await written;
    } finally {
      this.ownStaging?.release();
    }
  }

  /** Harmless once the transaction has ended. */
  rollback(): void {
    if (this.ended) return;
    this.ended = true;
    this.ownStaging?.release();
    this.passTurn();
  }

  private get state(): DatabaseState {
    this.checkOpen();
    return this.current;
  }

  private checkOpen(): void {
    if (!this.ended) return;
    throw new BitloomError('invalid', this.writer.closing ? 'the database is closed' : 'the transaction has ended');
  }

  private revise(table: TableState): void {
    this.current = this.state.withRevised(withCounters(table));
  }
}
