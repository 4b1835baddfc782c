// Locks on keys that mean something only to the programs that take them. Migrators use them to exclude each other.

import { BitloomError, throwIfAborted } from '../../../core/errors.js';
import type { CallInputs } from '../scope.js';
import { Deadline } from './deadline.js';

const MAX_LOCKS_PER_SESSION = 10_000;

/** For each key that is held, those who wait for it, in order. Calling one hands it the lock. */
export type LockQueues = Map<string, Set<() => void>>;

/** How many times a lock has been taken, for each length of life. */
type Holds = Record<LockLife, number>;
export type LockLife = 'session' | 'transaction';

export interface LockRequest {
  readonly life: LockLife;
  /** Otherwise a lock that another session holds is not taken. */
  readonly wait: boolean;
}

/** The locks of one session, which may take a lock again that it has already. */
export class AdvisoryLocks {
  private readonly queues: LockQueues;
  private readonly held = new Map<string, Holds>();

  constructor(queues: LockQueues) {
    this.queues = queues;
  }

  get areNone(): boolean {
    return this.held.size === 0;
  }

  tryTake(key: string, life: LockLife): boolean {
    if (!this.held.has(key)) {
      if (this.held.size >= MAX_LOCKS_PER_SESSION)
        throw new BitloomError('limit', `a session can hold ${MAX_LOCKS_PER_SESSION} advisory locks`);
      if (this.queues.has(key)) return false;
      this.queues.set(key, new Set());
    }
    this.hold(key, life);
    return true;
  }

  async take(
    key: string,
    life: LockLife,
    { settings, signal }: Pick<CallInputs, 'settings' | 'signal'>,
  ): Promise<void> {
    if (this.tryTake(key, life)) return;
    const limit = Number(settings.get('lock_timeout'));
    const message = `another session has held advisory lock ${key} for over ${limit} ms (lock_timeout)`;
    const expire = (): BitloomError => new BitloomError('conflict', message, { sqlState: '55P03' });
    const deadline = limit > 0 ? new Deadline(limit, signal, expire) : undefined;
    try {
      await this.waitFor(key, life, deadline?.signal ?? signal);
    } finally {
      deadline?.clear();
    }
  }

  /** Undoes one taking for the session, and says whether there was one. */
  release(key: string): boolean {
    const holds = this.held.get(key);
    if (!holds?.session) return false;
    holds.session--;
    this.passOnIfFree(key, holds);
    return true;
  }

  releaseAll(life: LockLife): void {
    for (const [key, holds] of this.held) {
      holds[life] = 0;
      this.passOnIfFree(key, holds);
    }
  }

  private hold(key: string, life: LockLife): void {
    const holds = this.held.get(key) ?? { session: 0, transaction: 0 };
    holds[life]++;
    this.held.set(key, holds);
  }

  private async waitFor(key: string, life: LockLife, signal: AbortSignal | undefined): Promise<void> {
    throwIfAborted(signal);
    const queue = this.queues.get(key) as Set<() => void>;
    const granted = await new Promise<boolean>((resolve) => {
      const leave = (hasLock: boolean): void => {
        queue.delete(grant);
        signal?.removeEventListener('abort', giveUp);
        if (hasLock) this.hold(key, life);
        resolve(hasLock);
      };
      const grant = (): void => leave(true);
      const giveUp = (): void => leave(false);
      queue.add(grant);
      signal?.addEventListener('abort', giveUp);
    });
    if (!granted) throwIfAborted(signal);
  }

  private passOnIfFree(key: string, { session, transaction }: Holds): void {
    if (session + transaction > 0) return;
    this.held.delete(key);
    const [grantNext] = this.queues.get(key) ?? [];
    if (grantNext) grantNext();
    else this.queues.delete(key);
  }
}
