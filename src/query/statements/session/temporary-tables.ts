import type { Store } from '../../../table/store.js';
import { TimedTurns } from './timed-turns.js';

/** A store, and the turns that its writers take. */
export interface SharedStore {
  readonly store: Store;
  readonly turns: TimedTurns;
}

/** One session's temporary tables. They have a store of their own, so writing them waits for no other session. */
export class TemporaryTables {
  /** Undefined until a statement needs it. */
  current: SharedStore | undefined;
  /** The session's connection, and one for each of its transaction() callbacks that is running. */
  private users = 0;

  /** Whether a transaction() callback may be using the tables. */
  get areLent(): boolean {
    return this.users > 1 && this.current !== undefined;
  }

  /** Whether there are tables, or a transaction() callback that could make some. */
  get mayHoldFiles(): boolean {
    return this.users > 1 || this.current !== undefined;
  }

  hold(): void {
    this.users++;
  }

  /** The tables go with their last user, so a transaction that outlasts its session can still commit whole. */
  async release(): Promise<void> {
    if (--this.users === 0) await this.discard();
  }

  async open(beside: Store): Promise<SharedStore> {
    if (this.current) return this.current;
    const store = await beside.openTemporary();
    // The database's own connection runs calls side by side, so another may have got here first.
    this.current ??= { store, turns: new TimedTurns(store) };
    return this.current;
  }

  async discard(): Promise<void> {
    const { current } = this;
    this.current = undefined;
    await current?.store.close();
  }
}
