import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { AdvisoryLocks } from './advisory-locks.js';
import { Settings } from './settings.js';
import type { SharedStore } from './temporary-tables.js';
import { TransactionPart } from './transaction-part.js';

/** Each keeps a version of the tables alive. */
const MAX_SAVEPOINTS = 10_000;

interface Savepoint {
  readonly name: string;
  readonly undoSettings: readonly (() => void)[];
  readonly undoWrites: ReadonlyMap<TransactionPart, () => void>;
}

/** What lies between BEGIN and its end. */
export class OpenTransaction {
  readonly settings: Settings;
  /** After a failure, only the end of the transaction or a return to a savepoint is accepted. */
  failed = false;
  /** Takes back the session's SETs since BEGIN. */
  readonly undoSettings: () => void;
  /** The database's is first. Its commit is the only one that can fail, so the transaction is all or nothing. */
  private readonly parts = new Map<SharedStore, TransactionPart>();
  private readonly sessionSettings: Settings;
  private readonly locks: AdvisoryLocks;
  private readonly savepoints: Savepoint[] = [];

  constructor(database: SharedStore, settings: Settings, locks: AdvisoryLocks) {
    this.locks = locks;
    this.sessionSettings = settings;
    this.undoSettings = settings.checkpoint();
    this.settings = new Settings(settings);
    this.settings.set({ name: 'transaction_read_only', value: settings.get('default_transaction_read_only') });
    this.partIn(database);
  }

  partIn(store: SharedStore): TransactionPart {
    const part = this.parts.get(store) ?? new TransactionPart(store);
    this.parts.set(store, part);
    return part;
  }

  /** Lets go of the snapshot and the turn at once, unless a savepoint could bring the transaction back. */
  fail(): void {
    this.failed = true;
    if (this.savepoints.length === 0) this.rollback();
  }

  /** A name used again hides its earlier savepoint until it is released. */
  save(name: string): void {
    if (this.savepoints.length === MAX_SAVEPOINTS) {
      throw new BitloomError(
        'limit',
        `a transaction can hold ${MAX_SAVEPOINTS} savepoints; RELEASE those it is done with`,
      );
    }
    const undoSettings = [this.sessionSettings.checkpoint(), this.settings.checkpoint()];
    const undoWrites = new Map(Array.from(this.parts.values(), (part) => [part, part.checkpoint()]));
    this.savepoints.push({ name, undoSettings, undoWrites });
  }

  /** Forgets a savepoint and those after it. */
  release(name: string): void {
    this.savepoints.length = this.placeOf(name);
  }

  /** Undoes all that followed a savepoint, which stays. */
  rollbackTo(name: string): void {
    const place = this.placeOf(name);
    const { undoSettings, undoWrites } = this.savepoints[place];
    this.savepoints.length = place + 1;
    for (const part of this.parts.values()) (undoWrites.get(part) ?? (() => part.undoWrites()))();
    for (const undo of undoSettings) undo();
    this.failed = false;
  }

  /** Ends the transaction, and says whether it committed. One that has failed is rolled back. */
  async commit(): Promise<boolean> {
    try {
      if (this.failed) return false;
      for (const part of this.parts.values()) await part.commit();
      return true;
    } finally {
      this.rollback();
    }
  }

  /** Harmless once the transaction has ended. */
  rollback(): void {
    for (const part of this.parts.values()) part.rollback();
    this.locks.releaseAll('transaction');
  }

  private placeOf(name: string): number {
    const place = this.savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (place >= 0) return place;
    throw new BitloomError('not_found', `savepoint ${quoteForMessage(name)} does not exist`, { sqlState: '3B001' });
  }
}
