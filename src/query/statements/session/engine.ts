import { BitloomError } from '../../../core/errors.js';
import type { Store } from '../../../table/store.js';
import type { LockQueues } from './advisory-locks.js';
import { Settings } from './settings.js';
import { TimedTurns } from './timed-turns.js';

/** Something that keeps a snapshot or the writer's turn, or may be about to. */
interface Holder {
  close(reason: string): Promise<void>;
}

/** What all connections to one open database share. */
export class Engine {
  readonly store: Store;
  readonly turns: TimedTurns;
  readonly defaults: Settings;
  readonly lockQueues: LockQueues = new Map();
  /** The connections that closing must wait for. An idle one is not here, so it can be garbage collected. */
  readonly busy = new Set<Holder>();
  private readonly closer = new AbortController();
  /** Aborts when closing begins. */
  readonly closing: AbortSignal = this.closer.signal;

  constructor(store: Store) {
    this.store = store;
    this.defaults = Settings.ofDatabase(store.readOnly);
    this.turns = new TimedTurns(store);
  }

  requireOpen(): void {
    if (this.closing.aborted) throw new BitloomError('invalid', DATABASE_CLOSED);
  }

  /** Lets calls under way finish, ends streams, and rolls back open transactions. */
  async close(): Promise<void> {
    this.closer.abort();
    await Promise.all([...this.busy].map((connection) => connection.close(DATABASE_CLOSED)));
    try {
      await this.store.close();
    } finally {
      await this.store.pool.close();
    }
  }
}

export const DATABASE_CLOSED = 'the database is closed';
