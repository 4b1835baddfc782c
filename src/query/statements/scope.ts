import type { WorkerPool } from '../../core/threads/worker-pool.js';
import { BIGINT } from '../../core/values/types.js';
import { type Batch, valueAt } from '../../core/vectors/vector.js';
import type { ColumnDefinition, Table } from '../../table/catalog.js';
import { rowsWithKeys } from '../../table/keys/rows-with-keys.js';
import type { LoadProgress } from '../../table/load/options.js';
import type { Store } from '../../table/store.js';
import { bindQuery, type PivotValues } from '../bind/bind.js';
import type { BindContext } from '../bind/context.js';
import { type ExecuteOptions, Execution } from '../exec/execute.js';
import type { Query } from '../logical/plan.js';
import type { QueryExpression } from '../parse/ast.js';
import { optimize } from '../plan/optimize.js';
import type { SnapshotCatalog } from './catalog.js';
import { StatementFiles } from './files/statement-files.js';
import { type Outcome, rowsOutcome } from './outcome.js';
import type { Settings } from './session/settings.js';

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Called every few milliseconds of planning, when no timer can fire. It may abort `signal`. */
  readonly onBusy?: () => void;
  /** Called while a COPY runs. For `COPY ... TO`, the total is an estimate. */
  readonly onProgress?: (progress: LoadProgress) => void;
  /** Supplies the bytes for `COPY ... FROM STDIN`. */
  readonly copyIn?: (columnCount: number) => AsyncIterable<Uint8Array>;
  /** Takes the bytes of `COPY ... TO STDOUT`. */
  readonly copyOut?: (bytes: AsyncIterable<Uint8Array>, columnCount: number) => Promise<void>;
  /** Forgets a statement that the caller keeps by name, or with no name all of them, for DEALLOCATE and DISCARD. */
  readonly deallocate?: (name?: string) => void;
}

/** One call's inputs. Its `signal` includes the statement's time limit. */
export interface CallInputs {
  readonly parameters: readonly unknown[];
  readonly settings: Settings;
  readonly signal: AbortSignal | undefined;
  readonly options: CallOptions;
  /** Whether SQL may name files. */
  readonly fileAccess: boolean;
}

/** All that one statement works with: its call, and one snapshot. */
export class StatementScope implements BindContext {
  readonly store: Store;
  readonly catalog: SnapshotCatalog;
  readonly call: CallInputs;
  readonly pivotValues: PivotValues = new Map();
  readonly files: StatementFiles = new StatementFiles(this);

  constructor(store: Store, catalog: SnapshotCatalog, call: CallInputs) {
    this.store = store;
    this.catalog = catalog;
    this.call = call;
  }

  get parameters(): readonly unknown[] {
    return this.call.parameters;
  }

  get timeZone(): string {
    return this.call.settings.get('timezone');
  }

  get pool(): WorkerPool {
    return this.store.pool;
  }

  rowsWithKeys(table: Table, rows: Batch, columns: readonly ColumnDefinition[]): Batch {
    return rowsWithKeys(this.pool.context, table, rows, columns);
  }

  /** Plans a query. It runs when its rows are asked for. */
  start(bound: Query, analyze = false): Execution {
    const planned = this.plan(bound, analyze);
    this.files.requireGuessesChecked(planned.plan);
    return this.startPlanned(planned, analyze);
  }

  plan(bound: Query, explain = false): Query {
    const { pool } = this.store;
    const anticipate = (cost: () => number): void => pool.anticipate(cost);
    return optimize(bound, { context: pool.context, settings: this.call.settings.plan, explain, anticipate });
  }

  startPlanned(planned: Query, analyze = false): Execution {
    return new Execution(planned, this.executeOptions(analyze));
  }

  executeOptions(analyze = false): ExecuteOptions {
    return { pool: this.store.pool, settings: this.call.settings.plan, signal: this.call.signal, analyze };
  }

  select(query: QueryExpression): Promise<Outcome> {
    return this.collect(bindQuery(query, this));
  }

  /** For a query that gives one count. */
  async count(query: QueryExpression): Promise<number> {
    const [{ columns }] = await this.start(bindQuery(query, this)).collect();
    return Number(valueAt(columns[0], 0, BIGINT));
  }

  async collect(bound: Query): Promise<Outcome> {
    const execution = this.start(bound);
    const batches = await execution.collect();
    return rowsOutcome(bound.columns, batches, execution.stats);
  }
}
