import { resolve } from 'node:path';
import { guarded, rethrow } from '../core/errors.js';
import { sum } from '../core/sum.js';
import { Connection } from '../query/statements/session/connection.js';
import { Engine } from '../query/statements/session/engine.js';
import { isOfTransaction, Settings } from '../query/statements/session/settings.js';
import { tableNamed } from '../query/statements/syntax.js';
import type { Job } from '../table/catalog.js';
import type { CheckReport, StepProgress, Store, Watch } from '../table/store.js';
import { checkFlag, checkList, checkOptions, checkText, invalid, isPlainObject } from './arguments.js';
import type { Advice } from './inspect/advise.js';
import { type Contents, catalogInfo } from './inspect/catalog-info.js';
import { type TableInfo, tableInfo } from './inspect/info.js';
import { extraSchemas } from './inspect/virtual-tables.js';
import type { TableName, Untyped } from './schema-types.js';
import { Session, type SessionOptions } from './session.js';

const WATCH_OPTIONS = ['signal', 'onProgress'];

/** An open database. Its calls run side by side, each in a transaction of its own, and its SETs are the defaults. */
export class Database<S = Untyped> extends Session<S> {
  readonly #engine: Engine;
  readonly #connection: Connection;
  readonly #afterClose: (() => void) | undefined;
  #closing: Promise<void> | undefined;

  constructor(store: Store, afterClose?: () => void) {
    const engine = new Engine(store);
    const settings = engine.defaults;
    const connection = new Connection(engine, {
      role: 'shared',
      settings,
      readOnly: false,
      fileAccess: true,
      schemas: [],
    });
    super(connection);
    this.#engine = engine;
    this.#afterClose = afterClose;
    this.#connection = connection;
  }

  session(options: SessionOptions = {}): Session<S> {
    checkOptions(options, ['readOnly', 'fileAccess', 'settings', 'schemas'], 'session');
    const { readOnly = false, fileAccess = true, schemas = {} } = options;
    checkFlag(readOnly, 'readOnly');
    checkFlag(fileAccess, 'fileAccess');
    const engine = this.#engine;
    const defaults = new Settings(engine.defaults);
    for (const [spelling, value] of Object.entries(options.settings ?? {})) {
      const name = spelling.toLowerCase();
      checkText(value, "a setting's value");
      if (isOfTransaction(name)) throw invalid(`${name} is set for a transaction, not for a session`);
      defaults.set({ name, value });
    }
    const settings = new Settings(defaults);
    if (!isPlainObject(schemas) || !Object.values(schemas).every((schema) => schema instanceof Object))
      throw invalid('schemas must be an object with a schema for each name');
    const extras = guarded(() => extraSchemas(schemas));
    return new Session(new Connection(engine, { role: 'session', settings, readOnly, fileAccess, schemas: extras }));
  }

  /** Index builds and other schema changes, oldest first. */
  jobs(): Job[] {
    this.#engine.requireOpen();
    return guarded(() => this.#engine.store.jobs());
  }

  /** Waits for the jobs in `ids`, or else for all, and rejects if one of them failed. */
  async waitForJobs(options: Watch<StepProgress> & { readonly ids?: readonly number[] } = {}): Promise<void> {
    checkOptions(options, [...WATCH_OPTIONS, 'ids'], 'waitForJobs');
    this.#engine.requireOpen();
    const { onProgress, ids = [] } = options;
    checkList(ids, 'ids');
    // Not a call of the connection: closing must not wait for jobs.
    await this.#engine.store
      .waitForJobs({
        ...options,
        onProgress: onProgress && ((jobs) => onProgress(progressOf(jobs))),
      })
      .catch(rethrow);
  }

  /** Verifies every checksum, and compares each index with its column. */
  check(options: Watch<StepProgress> = {}): Promise<CheckReport> {
    return this.#connection.call(() => {
      checkOptions(options, WATCH_OPTIONS, 'check');
      return this.#engine.store.check(options);
    });
  }

  /** Makes a consistent copy in a new directory. Later writes to either leave the other as it was. */
  snapshot(directory: string, options: Watch<StepProgress> = {}): Promise<void> {
    return this.#connection.call(() => {
      checkText(directory, "the snapshot's path");
      if (directory === '') throw invalid("the snapshot's path is empty");
      checkOptions(options, WATCH_OPTIONS, 'snapshot');
      return this.#engine.store.copyTo(resolve(directory), options);
    });
  }

  /** Equal, across processes and copies, exactly when the tables hold the same rows in the same places. */
  snapshotId(): Promise<string> {
    return this.#connection.call(() =>
      this.#connection.read({ options: {} }, ({ catalog }) => catalog.snapshot.identity),
    );
  }

  /** Each table's rows and segments, and the bytes of its columns and indexes. */
  info(): Promise<TableInfo[]> {
    return this.#connection.call(() =>
      this.#connection.read({ options: {} }, ({ catalog, pool }) =>
        catalog.snapshot.tables().map((table) => tableInfo(table, pool.context)),
      ),
    );
  }

  /** The tables and views, with their columns. It opens no file. */
  contents(): Promise<Contents> {
    return this.#connection.call(() =>
      this.#connection.read({ options: {} }, ({ catalog }) => catalogInfo(catalog).contents()),
    );
  }

  /** Says for each column of a table which index would suit it, if any. */
  advise(table: TableName<S>, options: Pick<Watch<never>, 'signal'> = {}): Promise<Advice[]> {
    return this.#connection.call(async () => {
      checkText(table, "the table's name");
      checkOptions(options, ['signal'], 'advise');
      const { adviseIndexes } = await import('./inspect/advise.js');
      return this.#connection.read({ options }, (scope) =>
        adviseIndexes(scope.catalog.table(tableNamed(table)), scope),
      );
    });
  }

  /** Lets calls under way finish, ends streams and rolls back open transactions. Jobs resume at the next open. */
  override close(): Promise<void> {
    this.#closing ??= this.#engine.close().finally(this.#afterClose).catch(rethrow);
    return this.#closing;
  }
}

function progressOf(jobs: readonly Job[]): StepProgress {
  return {
    done: sum(jobs, (job) => job.done),
    total: sum(jobs, (job) => job.total),
  };
}
