import type { Writable } from 'node:stream';
import type { RecordBatch } from 'apache-arrow';
import { rethrow, throwIfAborted } from '../core/errors.js';
import type { Statement } from '../query/parse/ast.js';
import { type ExportTarget, exportQuery, type FileExportOptions } from '../query/statements/rows/export.js';
import { requestFor } from '../query/statements/run.js';
import type { CallOptions } from '../query/statements/scope.js';
import type { LockRequest } from '../query/statements/session/advisory-locks.js';
import { Connection, type TransactionStatus } from '../query/statements/session/connection.js';
import { applySetting, requireSession } from '../query/statements/session/control.js';
import { Settings } from '../query/statements/session/settings.js';
import type { LoadOptions, LoadSource } from '../table/load/options.js';
import type { Watch } from '../table/store.js';
import { checkList, checkOptions, checkText, invalid } from './arguments.js';
import { type InsertOptions, insertRows } from './insert/insert.js';
import type { Profile } from './inspect/profile.js';
import type { VirtualSchema } from './inspect/virtual-tables.js';
import type { LoadResult } from './load.js';
import type { Cursor } from './results/cursor.js';
import { Result } from './results/result.js';
import type { Row } from './results/row-objects.js';
import type {
  ColumnName,
  FacetColumnOf,
  FilterOf,
  InsertRows,
  NoFacets,
  RowOf,
  TableName,
  Untyped,
  WritableName,
} from './schema-types.js';
import { countFacets, type FacetOptions, type Facets } from './search/facets.js';
import type { Filter } from './search/filter.js';
import { checkSearchOptions, type SearchOptions, type SearchResult, search } from './search/search.js';
import { countMatches, type SelectOptions, selectRows } from './search/select.js';
import {
  NO_OPTIONS,
  NO_PARAMETERS,
  openCursor,
  PreparedStatement,
  parseAll,
  parseOne,
  parseSome,
  runAll,
} from './statements/prepared.js';

export interface SessionOptions {
  /** Refuses every statement that writes. */
  readonly readOnly?: boolean;
  /** False keeps SQL from naming files, as COPY can. For SQL that comes from others. */
  readonly fileAccess?: boolean;
  /** Its own defaults, by name, to which RESET and DISCARD ALL return. */
  readonly settings?: Readonly<Record<string, string>>;
  /** Extra schemas, by name, whose tables the program supplies. */
  readonly schemas?: Readonly<Record<string, VirtualSchema>>;
}

export interface ExportOptions extends FileExportOptions {
  readonly params?: readonly unknown[];
  readonly signal?: AbortSignal;
}

type Cancellable = Pick<Watch<never>, 'signal'>;

/**
 * Reads and writes a database, with settings and a transaction of its own. Its calls run in the order made.
 * `S` is the schema that `bitloom types` prints. Only callers see it: each method checks its arguments as if it had none.
 */
export class Session<S = Untyped> {
  readonly #connection: Connection;

  constructor(connection: Connection) {
    this.#connection = connection;
  }

  /** After a statement in a transaction fails, the status is 'failed' until ROLLBACK. */
  get transactionStatus(): TransactionStatus {
    return this.#connection.status;
  }

  /** Fails the open transaction, if there is one, as a failed statement would. */
  failTransaction(): void {
    this.#connection.failInTurn();
  }

  /** For a server: takes an advisory lock among this database's sessions, and says whether it did. */
  advisoryLock(key: string, request: LockRequest, options: CallOptions = NO_OPTIONS): Promise<boolean> {
    return this.#connection.call(() => {
      checkText(key, "the lock's key");
      requireSession(this.#connection, 'advisoryLock');
      return this.#connection.lock(key, request, options);
    });
  }

  /** Gives up one hold of a session's lock, and says whether there was one. With no key, it gives up all. */
  advisoryUnlock(key?: string): Promise<boolean> {
    return this.#connection.call(() => {
      const { locks } = this.#connection;
      if (key !== undefined) return locks.release(key);
      locks.releaseAll('session');
      return true;
    });
  }

  /** What `SHOW` would give, without waiting for calls under way. */
  setting(name: string): string {
    checkText(name, "the setting's name");
    return this.#connection.settings.get(name.toLowerCase());
  }

  /** Does what `SET` or `SET LOCAL` would, without waiting for calls under way. Null stands for DEFAULT. */
  set(name: string, value: string | null, { local = false }: { readonly local?: boolean } = {}): void {
    checkText(name, "the setting's name");
    if (value !== null) checkText(value, "the setting's value");
    applySetting(this.#connection, { kind: 'set', name: name.toLowerCase(), value, local });
  }

  /** Runs one statement, or several in turn, and gives the last one's result. */
  query<R = Row>(sql: string, parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): Promise<Result<R>> {
    const connection = this.#connection;
    return connection.call(() => {
      const statements = connection.parsing(() => parseSome(sql));
      return runAll(connection, statements, parameters, options);
    });
  }

  prepare(sql: string): PreparedStatement {
    return this.#prepared(() => [parseOne(sql)])[0];
  }

  /** Each statement of a script, which may have none. The positions of errors count from the script's start. */
  prepareAll(script: string): PreparedStatement[] {
    return this.#prepared(() => parseAll(script));
  }

  /** Starts one statement, whose rows are then produced as they are read. */
  cursor(sql: string, parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): Promise<Cursor> {
    const connection = this.#connection;
    return connection.call(() => {
      const statement = connection.parsing(() => parseOne(sql));
      return openCursor(connection, statement, parameters, options);
    });
  }

  async *stream(
    sql: string,
    parameters = NO_PARAMETERS,
    options: CallOptions = NO_OPTIONS,
  ): AsyncGenerator<RecordBatch> {
    yield* (await this.cursor(sql, parameters, options)).recordBatches();
  }

  count<T extends TableName<S>>(table: T, filter?: FilterOf<S[T]>, options?: Cancellable): Promise<number>;
  count(table: string, filter?: Filter, options: Cancellable = NO_OPTIONS): Promise<number> {
    return this.#onTable(table, () => {
      if (options !== NO_OPTIONS) checkOptions(options, ['signal'], 'count');
      return this.#connection.read({ options }, (scope) => countMatches(scope, table, filter));
    });
  }

  select<R = Row, T extends TableName<S> = TableName<S>, C extends ColumnName<S[T]> = ColumnName<S[T]>>(
    table: T,
    options?: SelectOptions<S[T], C>,
  ): Promise<Result<RowOf<S[T], C, R>>>;
  select(table: string, options: SelectOptions = NO_OPTIONS): Promise<Result<unknown>> {
    return this.#onTable(table, async () => {
      checkOptions(options, ['columns', 'filter', 'orderBy', 'limit', 'offset', 'signal'], 'select');
      return new Result(
        'SELECT',
        await this.#connection.read({ options }, (scope) => selectRows(scope, table, options)),
        this.#connection.timeZone,
      );
    });
  }

  /** The text of a query that gives what `select` would. */
  toSql<T extends TableName<S>, C extends ColumnName<S[T]> = ColumnName<S[T]>>(
    table: T,
    options?: SelectOptions<S[T], C>,
  ): Promise<string>;
  toSql(table: string, options: SelectOptions = NO_OPTIONS): Promise<string> {
    return this.#onTable(table, async () => {
      checkOptions(options, ['columns', 'filter', 'orderBy', 'limit', 'offset', 'signal'], 'toSql');
      const { selectSql } = await import('./search/filter-sql.js');
      return this.#connection.read({ options }, (scope) => selectSql(scope, table, options));
    });
  }

  /** Counts the rows that pass a filter by the values of each of several columns, all in one snapshot. */
  facets<T extends TableName<S>, const F extends FacetColumnOf<S[T]>>(
    table: T,
    options: FacetOptions<S[T], F>,
  ): Promise<Facets<S[T], F>>;
  facets(table: string, options: FacetOptions): Promise<Facets> {
    return this.#onTable(table, () => {
      checkOptions(options, ['columns', 'filter', 'limit', 'multiSelect', 'signal'], 'facets');
      return this.#connection.read({ options }, (scope) => countFacets(scope, table, options));
    });
  }

  /** What each column holds, for choosing its facet. It reads the segments' summaries, and a sample of JSON. */
  profile(table: TableName<S>, options?: Cancellable): Promise<Profile>;
  profile(table: string, options: Cancellable = NO_OPTIONS): Promise<Profile> {
    return this.#onTable(table, async () => {
      checkOptions(options, ['signal'], 'profile');
      const { profile } = await import('./inspect/profile.js');
      return this.#connection.read({ options }, (scope) => profile(scope, table));
    });
  }

  /** A page of the rows that pass a filter, their total and their facets, from one snapshot and one evaluation of it. */
  search<
    R = Row,
    T extends TableName<S> = TableName<S>,
    C extends ColumnName<S[T]> = ColumnName<S[T]>,
    const F extends FacetColumnOf<S[T]> = NoFacets<S[T]>,
  >(table: T, options?: SearchOptions<S[T], C, F>): Promise<SearchResult<RowOf<S[T], C, R>, S[T], F>>;
  search(table: string, options: SearchOptions = NO_OPTIONS): Promise<SearchResult<unknown>> {
    return this.#onTable(table, () => {
      checkSearchOptions(options);
      return this.#connection.read({ options }, (scope) => search(scope, table, options, this.#connection.timeZone));
    });
  }

  /** Adds all the rows or none, and gives the number added or changed. */
  insert<T extends WritableName<S>>(table: T, rows: InsertRows<S[T]>, options?: InsertOptions<S[T]>): Promise<number>;
  insert(table: string, rows: InsertRows, options: InsertOptions = NO_OPTIONS): Promise<number> {
    return this.#onTable(table, () => {
      if (options !== NO_OPTIONS) checkOptions(options, ['onConflict', 'signal', 'onProgress'], 'insert');
      return this.#connection.write(
        { options: { signal: options.signal }, target: { kind: 'call', table: { name: table } } },
        (scope, transaction) => insertRows(table, rows, scope, transaction, options),
      );
    });
  }

  /** Loads files or streams, all or nothing. A missing table is created. */
  load(table: string, source: LoadSource, options: LoadOptions = NO_OPTIONS): Promise<LoadResult> {
    // A Node stream may fail before its turn comes, which ends the process if nothing listens. Reading it reports that.
    for (const input of [source].flat()) (input as Partial<NodeJS.EventEmitter> | null)?.on?.('error', () => undefined);
    return this.#onTable(table, async () => (await import('./load.js')).load(this.#connection, table, source, options));
  }

  /** Writes a query's rows to a file, or to a stream that it leaves open, and gives their number. */
  export(sql: string, target: string | Writable, options: ExportOptions = NO_OPTIONS): Promise<number> {
    return this.#connection.call(async () => {
      checkOptions(
        options,
        ['format', 'header', 'delimiter', 'quote', 'null', 'keepFormulas', 'onNote', 'params', 'signal', 'onProgress'],
        'export',
      );
      const { params = NO_PARAMETERS, signal, ...format } = options;
      checkList(params, 'params');
      if (typeof target !== 'string' && typeof target?.write !== 'function')
        throw invalid('export writes to a path or a stream');
      const statement = parseOne(sql);
      if (statement.kind !== 'query') throw invalid('export takes a query');
      if (statement.locksRows) throw invalid('export takes no row lock, such as FOR UPDATE');
      const { pipeline } = await import('node:stream/promises');
      const sink: ExportTarget =
        typeof target === 'string' ? target : (bytes) => pipeline(bytes, target, { end: false });
      const request = requestFor(statement, params, { signal });
      const outcome = await this.#connection.read(request, (scope) =>
        exportQuery(statement.query, sink, format, scope),
      );
      return outcome.rowCount;
    });
  }

  /**
   * Commits what `work` does through `transaction`, or rolls it back if `work` throws. It has the writer's turn from
   * the start, so it never has to be tried again.
   */
  async transaction<T>(
    work: (transaction: Session<S>) => T | Promise<T>,
    options: Cancellable = NO_OPTIONS,
  ): Promise<T> {
    checkOptions(options, ['signal'], 'transaction');
    if (typeof work !== 'function') throw invalid('transaction takes a function');
    const outer = this.#connection;
    // Made within the call, so that it holds the temporary tables before a later close can drop them.
    const inner = await outer.call(() => {
      outer.requireNoTransaction('transaction()');
      const settings = new Settings(outer.settings);
      return new Connection(outer.engine, { ...outer.options, role: 'managed', settings }, outer);
    });
    const { settings } = inner.options;
    try {
      await inner.call(async () => {
        const transaction = inner.begin();
        if (inner.writable) await transaction.partIn(outer.engine).write({ settings, signal: options.signal });
      });
      const result = await work(new Session(inner));
      await inner.call(() => {
        inner.requireNotFailed();
        throwIfAborted(options.signal);
        return inner.commit();
      });
      return result;
    } finally {
      await inner.close('the transaction has ended');
    }
  }

  /** Waits for the calls already made, ends open streams, and rolls back an open transaction. */
  close(): Promise<void> {
    return this.#connection.close('the session is closed').catch(rethrow);
  }

  #prepared(parse: () => Statement[]): PreparedStatement[] {
    try {
      return this.#connection.parsing(parse).map((statement) => new PreparedStatement(this.#connection, statement));
    } catch (error) {
      this.#connection.failInTurn();
      rethrow(error);
    }
  }

  #onTable<T>(table: string, work: () => Promise<T>): Promise<T> {
    return this.#connection.call(() => {
      checkText(table, "the table's name");
      return work();
    });
  }
}
