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
