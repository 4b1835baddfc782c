import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Table } from '../../../table/catalog.js';
import type { Pin, Store } from '../../../table/store.js';
import type { Transaction } from '../../../table/transaction.js';
import type { Call } from '../scope.js';
import { Settings } from './settings.js';
import type { TimedTurns } from './timed-turns.js';

/** Each keeps a version of the tables alive. */
const MAX_SAVEPOINTS = 10_000;

interface Savepoint {
  readonly name: string;
  readonly undoSettings: readonly (() => void)[];
  /** Undefined if nothing had been written yet. */
  readonly undoWrites: (() => void) | undefined;
}

/**
 * What lies between BEGIN and its end. It reads one snapshot, and takes the writer's turn only at its first write,
 * so one that just reads holds up nobody. That write moves it to the latest commit, which cannot be told from having
 * begun later as long as no table that it has read has changed.
 */
export class OpenTransaction {
  readonly settings: Settings;
  /** The tables read before the first write. */
  readonly seen = new Set<Table>();
  /** After a failure, only the end of the transaction or a return to a savepoint is accepted. */
  failed = false;
  /** Takes back the session's SETs since BEGIN. */
  readonly undoSettings: () => void;
  private readonly turns: TimedTurns;
  private readonly first: SharedPin;
  private readonly sessionSettings: Settings;
  private readonly savepoints: Savepoint[] = [];
  private writer: Transaction | undefined;
  private undoAllWrites: (() => void) | undefined;

  constructor(store: Store, turns: TimedTurns, settings: Settings) {
    this.turns = turns;
    this.sessionSettings = settings;
    this.undoSettings = settings.checkpoint();
    this.settings = new Settings(settings);
    this.settings.set({ name: 'transaction_read_only', value: settings.get('default_transaction_read_only') });
    this.first = new SharedPin(store.pin());
  }

  /** Lasts until it is released, even if the transaction ends first. */
  pin(): Pin {
    return this.writer?.pin() ?? this.first.share();
  }

  async write(call: Pick<Call, 'settings' | 'signal'>): Promise<Transaction> {
    if (this.writer) return this.writer;
    const writer = await this.turns.hold(call);
    this.writer = writer;
    for (const { id, revision, schema } of this.seen) {
      const current = writer.snapshot.table(schema.name);
      if (current?.id === id && current.revision === revision) continue;
      // The change may still be on its way to the disk. Committing nothing waits for it, so that a retry sees it.
      await writer.commit().finally(() => this.endTurn());
      const message = `table "${schema.name}" has changed since this transaction read it; roll back and try again`;
      throw new BitloomError('conflict', message, { sqlState: '40001' });
    }
    this.first.release();
    this.undoAllWrites = writer.checkpoint();
    return writer;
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
    this.savepoints.push({ name, undoSettings, undoWrites: this.writer?.checkpoint() });
  }

  /** Forgets a savepoint and those after it. */
  release(name: string): void {
    this.savepoints.length = this.placeOf(name);
  }

  /** Undoes all that followed a savepoint, which stays. */
  rollbackTo(name: string): void {
    const place = this.placeOf(name);
    const { undoSettings, undoWrites = this.undoAllWrites } = this.savepoints[place];
    this.savepoints.length = place + 1;
    undoWrites?.();
    for (const undo of undoSettings) undo();
    this.failed = false;
  }

  /** Ends the transaction, and says whether it committed. One that has failed is rolled back. */
  async commit(): Promise<boolean> {
    try {
      if (this.failed) return false;
      await this.writer?.commit();
      return true;
    } finally {
      this.rollback();
    }
  }

  /** Harmless once the transaction has ended. */
  rollback(): void {
    this.first.release();
    this.endTurn();
  }

  private endTurn(): void {
    if (!this.writer) return;
    this.writer.rollback();
    this.writer = undefined;
    this.turns.handOver();
  }

  private placeOf(name: string): number {
    const place = this.savepoints.findLastIndex((savepoint) => savepoint.name === name);
    if (place >= 0) return place;
    throw new BitloomError('not_found', `savepoint ${quoteForMessage(name)} does not exist`, { sqlState: '3B001' });
  }
}

/** A pin that is released when its owner and every sharer are done. */
class SharedPin {
  readonly release: () => void;
  private readonly pin: Pin;
  private holders = 0;

  constructor(pin: Pin) {
    this.pin = pin;
    this.release = this.share().release;
  }

  share(): Pin {
    let held = true;
    this.holders++;
    const release = (): void => {
      if (held && --this.holders === 0) this.pin.release();
      held = false;
    };
    return { snapshot: this.pin.snapshot, release };
  }
}
