import { join } from 'node:path';
import { BitloomError, corrupt } from '../../core/errors.js';
import { randomToken } from '../../core/random-token.js';
import type { FileLock } from '../../core/system/files.js';
import type { ThreadContext } from '../../core/threads/tasks.js';
import { createDirectory, ignoreFailure, isMissing, listIfPresent } from '../files/disk.js';
import { generationsAmong, isDraftManifest, LOCK_FILE, manifestName, sealedFilePrefix } from '../files/file-names.js';
import { DatabaseState } from '../state/database-state.js';
import { LogReader, replay } from './log-reader.js';
import { LogWriter, writeManifest } from './log-writer.js';

/** What an OS puts in a directory unasked, such as a freshly mounted volume. */
const SYSTEM_FILES = ['lost+found', '.DS_Store'];

export function userFiles(names: readonly string[]): string[] {
  return names.filter((name) => !SYSTEM_FILES.includes(name));
}

/** Fails unless a directory with no manifest holds nothing, or only what a crash during its creation leaves. */
function checkUnused(directory: string, names: readonly string[]): void {
  if (names.some(sealedFilePrefix)) throw corrupt(directory, 'it has segments but no manifest');
  if (userFiles(names).some((name) => name !== LOCK_FILE && !isDraftManifest(name))) {
    const message = `${directory} is not a Bitloom database: it is a directory that holds other files`;
    throw new BitloomError('invalid', message, { file: directory });
  }
}

/** The generations on disk, ascending; none if the directory is unused, and undefined if it is missing. */
function findGenerations({ files, directory }: ThreadContext): number[] | undefined {
  let names = listIfPresent(files, directory);
  // A listing that overlaps a fold can miss both the old manifest and the new one.
  if (names && generationsAmong(names).length === 0) names = listIfPresent(files, directory);
  if (!names) return undefined;
  const generations = generationsAmong(names);
  if (generations.length === 0) checkUnused(directory, names);
  return generations;
}

/** Ascending, and at least one. */
function requireGenerations(context: ThreadContext): number[] {
  const generations = findGenerations(context);
  if (generations?.length) return generations;
  throw new BitloomError('not_found', `there is no database at ${context.directory}`, { file: context.directory });
}

export function newestGeneration(context: ThreadContext): number {
  return Math.max(...requireGenerations(context));
}

/**
 * The files that an earlier generation names, or undefined if it cannot be read. A fold ends the old generation with
 * 'moved', so one that ends otherwise did not lead to the newest, and there is no telling which the user wants.
 */
function filesOfEarlier(context: ThreadContext, generation: number, newest: number): Set<string> | undefined {
  try {
    const { moved, position } = replay(context, generation);
    if (moved) return position.fileNames;
  } catch (error) {
    ignoreFailure(error);
    return undefined;
  }
  const logs = `${manifestName(generation)} and ${manifestName(newest)}`;
  throw corrupt(
    context.directory,
    `${logs} do not follow one another, as when a backup is copied over a database. Nothing was changed. Move the unwanted one away, or restore the backup into an empty directory`,
  );
}

/** Fails if the directory holds the logs of two databases. */
export function openLog(context: ThreadContext): LogReader {
  const earlier = requireGenerations(context);
  const newest = earlier.pop() as number;
  for (const generation of earlier) filesOfEarlier(context, generation, newest);
  return openNewestLog(context, newest);
}

/** Beside a writer, the newest generation can be replaced between finding it and opening it. */
export function openNewestLog(context: ThreadContext, found = newestGeneration(context)): LogReader {
  for (let generation = found; ; ) {
    try {
      return new LogReader(context, generation);
    } catch (error) {
      const tried = generation;
      generation = newestGeneration(context);
      if (!isMissing(error) || generation === tried) throw error;
    }
  }
}

export interface WritableDirectory {
  readonly lock: FileLock;
  readonly log: LogWriter;
  readonly state: DatabaseState;
  /** Data files that no log here names. A crash left them, or else commits that the log has lost. */
  readonly unaccounted: ReadonlySet<string>;
}

/** Takes the writer's lock, and recovers the last commit or creates an empty database. */
export async function openForWriting(context: ThreadContext): Promise<WritableDirectory> {
  const { files, directory } = context;
  // Look first, so that not even the lock file is left in a directory that is not ours.
  if (!findGenerations(context)) await createDirectory(files, directory);
  const lock = files.tryLock(join(directory, LOCK_FILE), 'exclusive');
  if (!lock) {
    const message = `${directory} is already open for writing; close it there, or open it read-only`;
    throw new BitloomError('conflict', message, { file: directory, sqlState: '55P03' });
  }
  try {
    return { lock, ...(await recover(context, lock)) };
  } catch (error) {
    lock.release();
    throw error;
  }
}

async function recover(context: ThreadContext, lock: FileLock): Promise<Omit<WritableDirectory, 'lock'>> {
  const { files, directory } = context;
  const older = findGenerations(context) ?? [];
  const newest = older.pop() ?? 0;
  const existing = newest === 0 ? undefined : replay(context, newest);
  const namedEarlier = older.map((generation) => filesOfEarlier(context, generation, newest));
  const named = [existing?.position.fileNames, ...namedEarlier];
  const present = files.list(directory);
  const unaccounted = new Set(
    present.filter((name) => sealedFilePrefix(name) && !named.some((names) => names?.has(name))),
  );
  for (const name of present.filter(isDraftManifest)) files.remove(join(directory, name));
  const state = existing?.state ?? DatabaseState.EMPTY.with({ identity: randomToken() });
  const log = new LogWriter(context, lock, existing?.position ?? (await writeManifest(files, directory, 1, state)));
  try {
    await log.recover();
    for (const [place, generation] of older.entries()) {
      if (log.removeUnlessRead(generation)) continue;
      // A reader needs its files, so a generation that could not be read above must be read now, or fail the open.
      log.retired.set(generation, namedEarlier[place] ?? replay(context, generation).position.fileNames);
    }
    return { log, state, unaccounted };
  } catch (error) {
    log.close();
    throw error;
  }
}
