import { BitloomError } from '../../../core/errors.js';
import type { Store } from '../../../table/store.js';
import type { Transaction } from '../../../table/transaction.js';
import type { CallInputs } from '../scope.js';
import { Deadline } from './deadline.js';

/**
 * Hands out the writer's turn. A lone statement always ends its turn, but an explicit transaction keeps it for as
 * long as its program likes, and that program may be the one that is waiting. So such waits are bounded.
 */
export class TimedTurns {
  private readonly store: Store;
  /** Explicit transactions that have the turn or are waiting for it. */
  private holders = 0;
  private handovers = 0;

  constructor(store: Store) {
    this.store = store;
  }

  take(call: Pick<CallInputs, 'settings' | 'signal'>): Promise<Transaction> {
    const limit = this.holders > 0 ? Number(call.settings.get('lock_timeout')) : 0;
    return limit > 0 ? this.takeWithin(limit, call.signal) : this.store.begin(call.signal);
  }

  /** For work that takes its own turns later: fails now if an explicit transaction would keep it waiting. */
  async awaitTransactions(call: Pick<CallInputs, 'settings' | 'signal'>): Promise<void> {
    if (this.holders > 0) (await this.take(call)).rollback();
  }

  /** For an explicit transaction, which calls `handOver` when it ends. */
  async hold(call: Pick<CallInputs, 'settings' | 'signal'>): Promise<Transaction> {
    const turn = this.take(call);
    this.holders++;
    try {
      return await turn;
    } catch (error) {
      this.holders--;
      throw error;
    }
  }

  handOver(): void {
    this.holders--;
    this.handovers++;
  }

  /** A queue that moves may take as long as it needs. */
  private async takeWithin(limit: number, signal: AbortSignal | undefined): Promise<Transaction> {
    let { handovers } = this;
    const deadline = new Deadline(limit, signal, () => {
      const moved = handovers !== this.handovers;
      handovers = this.handovers;
      const message = `another transaction has been writing for over ${limit} ms (lock_timeout); writers take turns`;
      return moved ? undefined : new BitloomError('conflict', message, { sqlState: '55P03' });
    });
    try {
      return await this.store.begin(deadline.signal);
    } finally {
      deadline.clear();
    }
  }
}
