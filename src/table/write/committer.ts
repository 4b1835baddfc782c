import { BitloomError } from '../../core/errors.js';
import { randomToken } from '../../core/random-token.js';
import { ignoreFailure } from '../files/disk.js';
import { diffStates, mayDropFiles } from '../log/change-set.js';
import { FORMAT_VERSION } from '../log/frames.js';
import type { LogWriter } from '../log/log-writer.js';
import { type DatabaseState, sameData } from '../state/database-state.js';
import { Turns } from './turns.js';

interface Waiter {
  resolve(): void;
  reject(error: unknown): void;
}

/**
 * The one commit path. A commit moves `head` at once, so that the next writer can build on it while the disk is busy.
 * Whatever has gathered by the time the disk is free goes out as one record with one sync, and becomes `durable`.
 */
export class Committer {
  /** What readers see. */
  durable: DatabaseState;
  /** What the next writer builds on. */
  head: DatabaseState;
  private readonly log: LogWriter | undefined;
  private readonly logTurns = new Turns();
  private readonly onDurable: (droppedFiles: boolean) => void;
  /** Tells this session's commits from those of the same version in a copy of the database. */
  private session = randomToken();
  private waiters: Waiter[] = [];

  /** Temporary tables have no `log`, and their commits take effect at once. */
  constructor(log: LogWriter | undefined, state: DatabaseState, onDurable: (droppedFiles: boolean) => void) {
    this.log = log;
    this.durable = state;
    this.head = state;
    this.onDurable = onDurable;
  }

  /** `base` is the head that `next` was made from. Even with no change this waits, since `base` was read. */
  commit(base: DatabaseState, next: DatabaseState): Promise<void> {
    if (base !== this.head) {
      return Promise.reject(new BitloomError('io', 'this transaction built on a commit that could not be written'));
    }
    if (next !== base) {
      const version = base.version + 1;
      this.head = next.with({ version, identity: sameData(base, next) ? base.identity : `${this.session}-${version}` });
    }
    if (!this.log && this.head !== this.durable) {
      this.durable = this.head;
      this.onDurable(true);
    }
    if (this.head === this.durable) return Promise.resolve();
    return new Promise((resolve, reject) => {
      // Waiting for the next turn of the event loop lets every writer that is ready join the group.
      if (this.waiters.push({ resolve, reject }) === 1) setImmediate(() => this.withLog((log) => this.writeGroup(log)));
    });
  }

  /** Runs `work` while no commit is being written. */
  withLog<T>(work: (log: LogWriter) => T | Promise<T>): Promise<T> {
    const { log } = this;
    if (!log) throw new Error('temporary tables have no log');
    return this.logTurns.run(() => work(log));
  }

  /**
   * Writes the waiting commits, then folds the log into one manifest, so that a file cut short later is seen as damage
   * and not as a torn write. A failed fold loses nothing.
   */
  finish(): Promise<void> {
    return this.withLog(async (log) => {
      await this.writeGroup(log);
      if (log.inDoubt || !log.isFolded) await log.fold(this.durable).catch(ignoreFailure);
    });
  }

  private async writeGroup(log: LogWriter): Promise<void> {
    const { head } = this;
    const group = this.waiters.splice(0);
    let droppedFiles = false;
    try {
      if (head !== this.durable) {
        if (log.needsFoldBeforeCommit) await log.fold(this.durable, FORMAT_VERSION);
        const changes = diffStates(this.durable, head);
        await log.commit(changes);
        droppedFiles = mayDropFiles(changes);
      }
    } catch (error) {
      // Commits made meanwhile built on this group, so they fail with it. Their versions will be used again.
      this.head = this.durable;
      this.session = randomToken();
      for (const waiter of [...group, ...this.waiters.splice(0)]) waiter.reject(error);
      return;
    }
    for (const waiter of group) waiter.resolve();
    if (head === this.durable) return;
    this.durable = head;
    const foldDue = log.isFoldDue(head.tailBytes());
    this.onDurable(droppedFiles || foldDue);
    if (foldDue) await log.fold(head).catch(ignoreFailure);
  }
}
