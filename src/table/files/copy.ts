import { join } from 'node:path';
import { BitloomError, corrupt, throwIfAborted } from '../../core/errors.js';
import type { FileSystem } from '../../core/system/files.js';
import { type ThreadContext, TimeSlice } from '../../core/threads/tasks.js';
import { userFiles } from '../log/directory.js';
import { writeManifest } from '../log/log-writer.js';
import type { StepProgress, Watch } from '../progress.js';
import type { DatabaseState } from '../state/database-state.js';
import { bestEffort, createDirectory, isMissing, listIfPresent, writeDurably } from './disk.js';
import { manifestName } from './file-names.js';

const CHUNK_BYTES = 2 ** 20;

async function* chunksOf(files: FileSystem, path: string, size: number, slice: TimeSlice): AsyncIterable<Uint8Array> {
  const file = files.openReadable(path);
  try {
    const buffer = new Uint8Array(Math.min(size, CHUNK_BYTES));
    for (let position = 0; position < size; position += buffer.length) {
      const chunk = buffer.subarray(0, size - position);
      if (file.read(chunk, position) < chunk.length) throw corrupt(path, 'it is cut short');
      yield chunk;
      if (slice.expired) await slice.renew();
    }
  } finally {
    file.close();
  }
}

/** False where the file system has no links, or the two paths are on different ones. */
function tryLink(files: FileSystem, from: string, to: string): boolean {
  try {
    files.link(from, to);
    return true;
  } catch (error) {
    if (isMissing(error)) throw error;
    return false;
  }
}

/** Sealed files never change, so the copy may share them. Its manifest comes last: without one it cannot be opened. */
export async function copyDatabase(
  { files, directory }: ThreadContext,
  state: DatabaseState,
  destination: string,
  { signal, onProgress }: Watch<StepProgress>,
): Promise<void> {
  const present = listIfPresent(files, destination);
  if (!present) await createDirectory(files, destination);
  else if (userFiles(present).length > 0) {
    throw new BitloomError('invalid', `cannot copy the database to ${destination}: it is not empty`, {
      file: destination,
    });
  }
  const sealed = state.files();
  const slice = new TimeSlice();
  try {
    for (const [done, { name, size }] of sealed.entries()) {
      throwIfAborted(signal);
      const [from, to] = [join(directory, name), join(destination, name)];
      if (!tryLink(files, from, to)) await writeDurably(files, to, chunksOf(files, from, size, slice));
      onProgress?.({ done: done + 1, total: sealed.length });
      if (slice.expired) await slice.renew();
    }
    await files.syncDirectory(destination);
    await writeManifest(files, destination, 1, state);
    await files.syncDirectory(destination);
  } catch (error) {
    const made = [manifestName(1), ...sealed.map((file) => file.name)];
    for (const name of made) bestEffort(() => files.remove(join(destination, name)));
    throw error;
  }
}
