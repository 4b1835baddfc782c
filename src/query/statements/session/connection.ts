import { BitloomError, throwIfAborted } from '../../../core/errors.js';
import { supervised } from '../../../core/threads/work-meter.js';
import { type TimeZone, timeZone } from '../../../core/values/time-zones.js';
import { isTemporaryTable, type Snapshot, type Table, type View } from '../../../table/catalog.js';
import type { Pin } from '../../../table/store.js';
import type { Transaction } from '../../../table/transaction.js';
import type { Option } from '../../parse/ast.js';
import { type ExtraSchema, SnapshotCatalog, type TemporaryNames } from '../catalog.js';
import type { RowStream } from '../outcome.js';
import { runRebinding } from '../rebinding.js';
import { type CallInputs, type CallOptions, StatementScope } from '../scope.js';
import { type Target, writesTemporary } from '../targets.js';
import { AdvisoryLocks, type LockRequest } from './advisory-locks.js';
import { CallQueue } from './call-queue.js';
import { Deadline } from './deadline.js';
import { DATABASE_CLOSED, type Engine } from './engine.js';
import { OpenTransaction } from './open-transaction.js';
import type { Settings } from './settings.js';
import { type SharedStore, TemporaryTables } from './temporary-tables.js';

export interface ConnectionOptions {
  /** 'shared' is the database's own, which runs calls side by side. 'managed' lasts for one transaction. */
  readonly role: 'shared' | 'session' | 'managed';
  readonly settings: Settings;
  readonly readOnly: boolean;
  readonly fileAccess: boolean;
  readonly schemas: readonly ExtraSchema[];
}

export interface StatementRequest {
  readonly options: CallOptions;
  readonly parameters?: readonly unknown[];
  readonly hints?: readonly Option[];
  /** It shows no row, so it does not count as a read that a later commit could conflict with. */
  readonly onlyDescribes?: boolean;
}

export interface WriteRequest extends StatementRequest {
  readonly target: Target;
}

export type TransactionStatus = 'idle' | 'open' | 'failed';

/** One client's state, and the snapshots and turns that its statements run in. Use it from within `call`. */
export class Connection {
  readonly engine: Engine;
  readonly options: ConnectionOptions;
  readonly temporary: TemporaryTables;
  private readonly lender: Connection | undefined;
  readonly locks: AdvisoryLocks;
  private readonly calls: CallQueue;
  private readonly streams = new Set<RowStream>();
  private transaction: OpenTransaction | undefined;
  private closing: Promise<void> | undefined;

  /** A 'managed' connection borrows the temporary tables of the one that it was made from, and may add to them. */
  constructor(engine: Engine, options: ConnectionOptions, lender?: Connection) {
    this.lender = lender;
    this.temporary = lender?.temporary ?? new TemporaryTables();
    this.temporary.hold();
    this.engine = engine;
    this.options = options;
    this.locks = new AdvisoryLocks(engine.lockQueues);
    this.calls = new CallQueue(options.role !== 'shared', () => this.noteIfIdle());
  }

  get status(): TransactionStatus {
    if (!this.transaction) return 'idle';
    return this.transaction.failed ? 'failed' : 'open';
  }

  get writable(): boolean {
    return !this.engine.store.readOnly && !this.options.readOnly && !this.isReadOnlyBySetting();
  }

  /** The innermost layer: the transaction's, if there is one. */
  get timeZone(): TimeZone {
    return timeZone(this.settings.get('timezone'));
  }

  get settings(): Settings {
    return this.transaction?.settings ?? this.options.settings;
  }

  /** Runs one call of the API, in its turn. If it fails, so does the open transaction. */
  call<T>(work: () => T | Promise<T>): Promise<T> {
    if (this.engine.closing.aborted) return Promise.reject(new BitloomError('invalid', DATABASE_CLOSED));
    if (!this.closing) this.engine.busy.add(this);
    return this.calls.run(work, this.fail);
  }

  /** Fails the open transaction from outside `call`. A write may be under way, so the rollback waits its turn. */
  failInTurn(): void {
    const { transaction } = this;
    if (!transaction) return;
    transaction.failed = true;
    if (!this.closing) void this.calls.run(() => transaction.fail(), this.fail);
  }

  /** Parsing comes before any statement's clock starts, so it is held to the same limit by a clock of its own. */
  parsing<T>(work: () => T): T {
    const limit = Number(this.settings.get('statement_timeout'));
    if (limit === 0) return work();
    const due = performance.now() + limit;
    const checkpoint = (): void => {
      if (performance.now() >= due) throw timedOut(limit);
    };
    return supervised({ checkpoint }, work);
  }

  async read<T>(request: StatementRequest, work: (scope: StatementScope) => T | Promise<T>): Promise<T> {
    const { scope, deadline, release } = this.openScope(request);
    try {
      return await run(scope, deadline, () => work(scope));
    } finally {
      release();
    }
  }

  /** For a read that outlasts its call. The stream that `open` makes must call `release` when it ends. */
  async stream(
    request: StatementRequest,
    open: (scope: StatementScope, release: (failed: boolean) => void) => Promise<RowStream>,
  ): Promise<RowStream> {
    const { transaction } = this;
    const { scope, deadline, release } = this.openScope(request);
    try {
      const end = (failed: boolean): void => {
        release();
        if (failed && transaction === this.transaction) this.failInTurn();
        this.streams.delete(stream);
        this.noteIfIdle();
      };
      const stream = await run(scope, deadline, () => open(scope, end));
      this.streams.add(stream);
      return stream;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Runs `work` in the open transaction, or else in one of its own. */
  async write<T>(
    request: WriteRequest,
    work: (scope: StatementScope, transaction: Transaction) => T | Promise<T>,
  ): Promise<T> {
    const { call, deadline } = this.admit(request);
    let own: Transaction | undefined;
    // Pins the store that is only read: temporary tables when stored ones are written, and the other way round.
    let pin: Pin | undefined;
    try {
      pin = this.pinTemporary();
      const isTemporary = writesTemporary(request.target, pin?.snapshot);
      this.requireWritable(isTemporary);
      const written = isTemporary ? await this.temporary.open(this.engine.store) : this.engine;
      const transaction = await (this.transaction?.partIn(written).write(call) ?? written.turns.take(call));
      if (!this.transaction) own = transaction;
      let catalog: SnapshotCatalog;
      if (isTemporary) {
        pin?.release();
        pin = this.pin(this.engine);
        catalog = this.catalog(call, pin.snapshot, { snapshot: transaction.snapshot, isWritten: true });
      } else catalog = this.catalog(call, transaction.snapshot, pin);
      const scope = new StatementScope(written.store, catalog, call);
      const result = await run(scope, deadline, () => work(scope, transaction)).finally(() => scope.files.close());
      throwIfAborted(call.signal);
      await own?.commit();
      return result;
    } finally {
      pin?.release();
      own?.rollback();
      deadline?.clear();
    }
  }

  /** For long writes, which outside a transaction get none: they take the turn only to commit. */
  writeInBulk<T>(
    request: WriteRequest,
    work: (scope: StatementScope, transaction?: Transaction) => T | Promise<T>,
  ): Promise<T> {
    const pin = this.pinTemporary();
    pin?.release();
    if (this.transaction || writesTemporary(request.target, pin?.snapshot)) return this.write(request, work);
    this.requireWritable(false);
    return this.read(request, async (scope) => {
      await this.engine.turns.awaitTransactions(scope.call);
      return work(scope);
    });
  }

  /** Takes an advisory lock, and says whether it did. */
  async lock(key: string, { life, wait }: LockRequest, options: CallOptions): Promise<boolean> {
    if (life === 'transaction') this.requireTransaction("a transaction's advisory lock");
    const { call, deadline } = this.admit({ options });
    try {
      if (wait) await this.locks.take(key, life, call);
      else if (!this.locks.tryTake(key, life)) return false;
    } finally {
      deadline?.clear();
    }
    this.transaction?.partIn(this.engine).catchUp();
    return true;
  }

  private requireWritable(isTemporary: boolean): void {
    const reason =
      (!isTemporary && this.engine.store.readOnly && 'the database is open read-only') ||
      (this.options.readOnly && 'this session is read-only') ||
      (this.isReadOnlyBySetting() && 'this transaction is read-only');
    if (reason) throw new BitloomError('conflict', reason, { sqlState: '25006' });
  }

  requireNoTransaction(action: string): void {
    this.requireNotFailed();
    if (!this.transaction) return;
    throw new BitloomError('unsupported', `${action} cannot run inside a transaction`, { sqlState: '25001' });
  }

  requireTransaction(action: string): OpenTransaction {
    if (this.transaction) return this.transaction;
    throw new BitloomError('invalid', `${action} can only be used inside a transaction`, { sqlState: '25P01' });
  }

  requireNotFailed(): void {
    if (!this.transaction?.failed) return;
    const message = 'a statement in this transaction failed, so it can only be rolled back';
    throw new BitloomError('invalid', message, { sqlState: '25P02' });
  }

  begin(): OpenTransaction {
    this.transaction ??= new OpenTransaction(this.engine, this.options.settings, this.locks);
    return this.transaction;
  }

  /** Commits unless the transaction has failed, and says whether it did. */
  async commit(): Promise<boolean> {
    const { transaction } = this;
    this.transaction = undefined;
    let committed = false;
    try {
      committed = (await transaction?.commit()) ?? true;
      return committed;
    } finally {
      if (!committed) transaction?.undoSettings();
    }
  }

  rollback(): void {
    this.transaction?.rollback();
    this.transaction?.undoSettings();
    this.transaction = undefined;
  }

  /** Waits for the calls already made, then ends streams and rolls back. Later calls fail with `reason`. */
  close(reason: string): Promise<void> {
    this.closing ??= this.calls.close(reason).then(async () => {
      await Promise.all([...this.streams].map((stream) => stream.close()));
      this.rollback();
      this.locks.releaseAll('session');
      await this.temporary.release();
      this.engine.busy.delete(this);
      this.lender?.noteIfIdle();
    });
    return this.closing;
  }

  private isReadOnlyBySetting(): boolean {
    return this.settings.get(this.transaction ? 'transaction_read_only' : 'default_transaction_read_only') === 'on';
  }

  private openScope(request: StatementRequest): {
    scope: StatementScope;
    deadline: Deadline | undefined;
    release: () => void;
  } {
    const { call, deadline } = this.admit(request);
    let pin: Pin;
    let temporary: Pin | undefined;
    try {
      temporary = this.pinTemporary();
      pin = this.pin(this.engine);
    } catch (error) {
      temporary?.release();
      deadline?.clear();
      throw error;
    }
    const catalog = this.catalog(call, pin.snapshot, temporary, !request.onlyDescribes);
    const scope = new StatementScope(this.engine.store, catalog, call);
    const release = (): void => {
      scope.files.close();
      temporary?.release();
      pin.release();
      deadline?.clear();
    };
    return { scope, deadline, release };
  }

  private pin(shared: SharedStore): Pin {
    return (this.transaction?.partIn(shared) ?? shared.store).pin();
  }

  private pinTemporary(): Pin | undefined {
    const { current } = this.temporary;
    return current && this.pin(current);
  }

  private catalog(
    { settings }: CallInputs,
    stored: Snapshot,
    temporary: TemporaryNames | undefined,
    notesReads = true,
  ): SnapshotCatalog {
    const { transaction, engine } = this;
    const onRead = (read: Table | View): void => {
      const owner = 'id' in read && isTemporaryTable(read) ? this.temporary.current : engine;
      if (owner) transaction?.partIn(owner).noteRead(read);
    };
    return new SnapshotCatalog(
      stored,
      this.options.schemas,
      settings,
      transaction && notesReads ? onRead : undefined,
      temporary,
    );
  }

  /** Starts a statement's clock. */
  private admit({ options, parameters = [], hints = [] }: StatementRequest): {
    call: CallInputs;
    deadline: Deadline | undefined;
  } {
    this.requireNotFailed();
    throwIfAborted(options.signal);
    const settings = this.settings.withHints(hints);
    const limit = Number(settings.get('statement_timeout'));
    const deadline = limit > 0 ? new Deadline(limit, options.signal, () => timedOut(limit)) : undefined;
    const signal = deadline?.signal ?? options.signal;
    return { call: { parameters, settings, signal, options, fileAccess: this.options.fileAccess }, deadline };
  }

  private readonly fail = (): void => this.transaction?.fail();

  private noteIfIdle(): void {
    const idle = this.calls.idle && !this.transaction && this.streams.size === 0 && this.locks.areNone;
    // Temporary tables hold files, which closing the database must give up.
    if (idle && this.options.role !== 'shared' && !this.temporary.mayHoldFiles) this.engine.busy.delete(this);
  }
}

function run<T>(scope: StatementScope, deadline: Deadline | undefined, work: () => T | Promise<T>): Promise<T> {
  return runRebinding(scope, work, (step) => within(deadline, scope.call, step));
}

/** A statement is bound and planned before its first `await`, so its clock must be read from within that work. */
function within<T>(deadline: Deadline | undefined, { options, signal }: CallInputs, work: () => T): T {
  if (!deadline && !options.onBusy) return work();
  const checkpoint = (): void => {
    options.onBusy?.();
    deadline?.checkpoint();
    throwIfAborted(signal);
  };
  return supervised({ checkpoint }, work);
}

function timedOut(limit: number): BitloomError {
  return new BitloomError('cancelled', `the statement ran for over ${limit} ms (statement_timeout)`, {
    sqlState: '57014',
  });
}
