import { join } from 'node:path';
import { TimeSlice } from '../../core/threads/tasks.js';
import { bestEffort, createDirectory, ignoreFailure } from '../files/disk.js';
import { SET_ASIDE_DIRECTORY, sealedFilePrefix } from '../files/file-names.js';
import { forgetFiles } from '../files/forget-files.js';
import type { LogWriter } from '../log/log-writer.js';
import { fileNamesIn } from '../state/pins.js';
import { Turns } from '../write/turns.js';
import type { Writer } from '../write/writer.js';

/** Gathers the requests of a burst of commits into one listing of the directory. */
const DELAY_MS = 10;

/** Nothing tells the writer when another process lets go of a pin, so it looks again. */
const RETRY_MS = 500;

/**
 * Removes the segment and index files that nothing needs: replaced ones, and those of failed statements. Those that
 * the log could not account for at open may be all that is left of a commit, so they are set aside instead.
 * It touches no file whose name is not of the engine's own making.
 */
export class Sweeper {
  private readonly writer: Writer;
  private readonly unaccounted: ReadonlySet<string>;
  private readonly turns = new Turns();
  private timer: NodeJS.Timeout | undefined;
  private stopped = false;

  constructor(writer: Writer, unaccounted: ReadonlySet<string>) {
    this.unaccounted = unaccounted;
    this.writer = writer;
  }

  request(delay = DELAY_MS): void {
    if (this.stopped) return;
    this.timer ??= setTimeout(() => this.sweep(), delay).unref();
  }

  /** A failure only leaves files for the next sweep. */
  async sweep(): Promise<void> {
    // Once the store has closed, the directory may be another writer's.
    if (this.stopped) return;
    clearTimeout(this.timer);
    this.timer = undefined;
    await this.turns.run(() => this.removeGarbage()).catch(ignoreFailure);
  }

  /** Sweeps one last time. */
  stop(): Promise<void> {
    const last = this.sweep();
    this.stopped = true;
    return last;
  }

  private async removeGarbage(): Promise<void> {
    const { pool, committer } = this.writer;
    const { files, directory } = pool.context;
    const setAside = join(directory, SET_ASIDE_DIRECTORY);
    const garbage = await committer.withLog((log) => this.findGarbage(log));
    if (garbage.some((name) => this.unaccounted.has(name))) await createDirectory(files, setAside).catch(ignoreFailure);
    while (garbage.length > 0) {
      await committer.withLog((log) => log.checkOwnership());
      const slice = new TimeSlice();
      const gone: string[] = [];
      do {
        const name = garbage.pop() as string;
        const path = join(directory, name);
        bestEffort(() => (this.unaccounted.has(name) ? files.rename(path, join(setAside, name)) : files.remove(path)));
        gone.push(name);
      } while (garbage.length > 0 && !slice.expired);
      // It is the last close of a removed file that frees its blocks, which takes time.
      forgetFiles(pool, gone);
      if (garbage.length > 0) await slice.renew();
    }
  }

  private async findGarbage(log: LogWriter): Promise<string[]> {
    const { pool, committer, stagings, pins } = this.writer;
    log.checkOwnership();
    if (log.inDoubt) await log.fold(committer.durable);
    const live = fileNamesIn([committer.durable, committer.head]);
    const unused = pool.context.files.list(pool.context.directory).filter((name) => {
      const prefix = sealedFilePrefix(name);
      return prefix !== undefined && !live.has(name) && !stagings.shelters(prefix);
    });
    if (unused.some((name) => log.position.fileNames.has(name))) {
      // Readers in other processes pin a whole generation of the log. Starting a new generation lets them release this
      // one.
      if (log.isBeingRead()) await log.fold(committer.durable);
      else log.position.fileNames = fileNamesIn([committer.durable]);
    }
    for (const generation of [...log.retired.keys()]) log.removeUnlessRead(generation);
    const pinned = [fileNamesIn(pins.states()), ...log.retired.values()];
    const garbage = unused.filter((name) => !pinned.some((names) => names.has(name)));
    if (garbage.length < unused.length || log.retired.size > 0) this.request(RETRY_MS);
    return garbage;
  }
}
