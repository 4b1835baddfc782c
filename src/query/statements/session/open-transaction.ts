import { BitloomError } from '../../../core/errors.js';
import type { Table } from '../../../table/catalog.js';
import type { Pin, Store } from '../../../table/store.js';
import type { Transaction } from '../../../table/transaction.js';
import type { Call } from '../scope.js';
import { Settings } from './settings.js';
import type { TimedTurns } from './timed-turns.js';

/**
 * What lies between BEGIN and its end. It reads one snapshot, and takes the writer's turn only at its first write,
 * so one that just reads holds up nobody. That write moves it to the latest commit, which cannot be told from having
 * begun later as long as no table that it has read has changed.
 */
export class OpenTransaction {
  readonly settings: Settings;
  /** The tables read before the first write. */
  readonly seen = new Set<Table>();
  /** After a failure, only the end of the transaction is accepted. */
  failed = false;
  /** Takes back the session's SETs since BEGIN. */
  readonly undoSettings: () => void;
  private readonly turns: TimedTurns;
  private readonly first: SharedPin;
  private writer: Transaction | undefined;

  constructor(store: Store, turns: TimedTurns, settings: Settings) {
    this.turns = turns;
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
    this.writer = await this.turns.hold(call);
    this.first.release();
    for (const { id, revision, schema } of this.seen) {
      const current = this.writer.snapshot.table(schema.name);
      if (current?.id === id && current.revision === revision) continue;
      // The change may still be on its way to the disk. Committing nothing waits for it, so that a retry sees it.
      await this.commit();
      const message = `table "${schema.name}" has changed since this transaction read it; roll back and try again`;
      throw new BitloomError('conflict', message, { sqlState: '40001' });
    }
    return this.writer;
  }

  async commit(): Promise<void> {
    try {
      await this.writer?.commit();
    } finally {
      this.rollback();
    }
  }

  /** Harmless once the transaction has ended. */
  rollback(): void {
    this.first.release();
    if (!this.writer) return;
    this.writer.rollback();
    this.writer = undefined;
    this.turns.handOver();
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
