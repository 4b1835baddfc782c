import { BitloomError } from '../../../core/errors.js';
import { dottedName } from '../../../core/names.js';
import type { Snapshot, Table, View } from '../../../table/catalog.js';
import type { Pin } from '../../../table/store.js';
import type { Transaction } from '../../../table/transaction.js';
import type { CallInputs } from '../scope.js';
import type { SharedStore } from './temporary-tables.js';
import type { TimedTurns } from './timed-turns.js';

/**
 * What an open transaction does in one store. It reads one snapshot, and takes the writer's turn only at its first
 * write, so one that just reads holds up nobody. That write moves it to the latest commit, which cannot be told from
 * having begun later as long as no table or view that it has read has changed.
 */
export class TransactionPart {
  /** What was read before the first write. */
  private readonly seen = new Set<Table | View>();
  private readonly turns: TimedTurns;
  private readonly store: SharedStore['store'];
  private first: SharedPin;
  private writer: Transaction | undefined;
  private undoAllWrites: (() => void) | undefined;

  constructor({ store, turns }: SharedStore) {
    this.turns = turns;
    this.store = store;
    this.first = new SharedPin(store.pin());
  }

  noteRead(read: Table | View): void {
    if (!this.writer) this.seen.add(read);
  }

  /** Moves to the latest commit if nothing that was read has changed, so as to see what a lock's last holder did. */
  catchUp(): void {
    if (this.writer) return;
    const latest = this.store.pin();
    if (![...this.seen].every((read) => isUnchanged(read, latest.snapshot))) {
      latest.release();
      return;
    }
    this.first.release();
    this.first = new SharedPin(latest);
  }

  /** Lasts until it is released, even if the transaction ends first. */
  pin(): Pin {
    return this.writer?.pin() ?? this.first.share();
  }

  async write(call: Pick<CallInputs, 'settings' | 'signal'>): Promise<Transaction> {
    if (this.writer) return this.writer;
    const writer = await this.turns.hold(call);
    this.writer = writer;
    for (const read of this.seen) {
      if (isUnchanged(read, writer.snapshot)) continue;
      // The change may still be on its way to the disk. Committing nothing waits for it, so that a retry sees it.
      await writer.commit().finally(() => this.endTurn());
      const what = 'id' in read ? `table "${dottedName(read.schema)}"` : `view "${dottedName(read)}"`;
      const message = `${what} has changed since this transaction read it; roll back and try again`;
      throw new BitloomError('conflict', message, { sqlState: '40001' });
    }
    this.first.release();
    this.undoAllWrites = writer.checkpoint();
    return writer;
  }

  /** Gives a function that undoes the writes that follow. */
  checkpoint(): () => void {
    return this.writer?.checkpoint() ?? (() => this.undoWrites());
  }

  undoWrites(): void {
    this.undoAllWrites?.();
  }

  async commit(): Promise<void> {
    await this.writer?.commit();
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
}

/** False too if its name has gone, or has passed to another. */
function isUnchanged(read: Table | View, now: Snapshot): boolean {
  if (!('id' in read)) return now.view(read) === read;
  const table = now.table(read.schema);
  return table?.id === read.id && table.revision === read.revision;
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
