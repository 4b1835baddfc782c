import { join } from 'node:path';
import { BitloomError, corrupt } from '../../core/errors.js';
import type { FileLock } from '../../core/files.js';
import type { ThreadContext } from '../../core/tasks.js';
import { createDirectory, isMissing, listIfPresent } from '../disk.js';
import { generationsAmong, isDraftManifest, LOCK_FILE, randomToken, sealedFilePrefix } from '../file-names.js';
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

export function newestGeneration(context: ThreadContext): number {
  const newest = findGenerations(context)?.at(-1);
  if (newest !== undefined) return newest;
  throw new BitloomError('not_found', `there is no database at ${context.directory}`, { file: context.directory });
}

/** Beside a writer, the newest generation can be replaced between finding it and opening it. */
export function openNewestLog(context: ThreadContext): LogReader {
  for (let generation = newestGeneration(context); ; ) {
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
    return { lock, ...(await recover(context)) };
  } catch (error) {
    lock.release();
    throw error;
  }
}

async function recover(context: ThreadContext): Promise<Omit<WritableDirectory, 'lock'>> {
  const { files, directory } = context;
  const older = findGenerations(context) ?? [];
  const newest = older.pop();
  const existing = newest === undefined ? undefined : replay(context, newest);
  for (const name of files.list(directory).filter(isDraftManifest)) files.remove(join(directory, name));
  const state = existing?.state ?? DatabaseState.EMPTY.with({ identity: randomToken() });
  const log = new LogWriter(context, existing?.position ?? (await writeManifest(files, directory, 1, state)));
  try {
    await log.recover();
    for (const generation of older) {
      if (!log.removeUnlessRead(generation))
        log.retired.set(generation, replay(context, generation).position.fileNames);
    }
    return { log, state };
  } catch (error) {
    log.close();
    throw error;
  }
}
