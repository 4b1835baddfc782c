import { dirname, resolve } from 'node:path';
import { BitloomError } from '../../core/errors.js';
import type { FileSystem } from '../../core/system/files.js';

export function isMissing(error: unknown): boolean {
  return error instanceof BitloomError && error.code === 'not_found';
}

/** For housekeeping that a later attempt makes up for. Anything but a `BitloomError` is a bug, and still thrown. */
export function ignoreFailure(error: unknown): void {
  if (!(error instanceof BitloomError)) throw error;
}

export function bestEffort(action: () => void): void {
  try {
    action();
  } catch (error) {
    ignoreFailure(error);
  }
}

/** Fills a new file and syncs it. Its name is durable once the directory is synced too. */
export async function writeDurably(
  files: FileSystem,
  path: string,
  content: Uint8Array | AsyncIterable<Uint8Array>,
): Promise<void> {
  const file = files.openWritable(path);
  try {
    if (content instanceof Uint8Array) file.write(content, 0);
    else {
      let position = 0;
      for await (const chunk of content) {
        file.write(chunk, position);
        position += chunk.length;
      }
    }
    await file.sync();
  } finally {
    file.close();
  }
}

/** Undefined if the directory does not exist. */
export function listIfPresent(files: FileSystem, directory: string): string[] | undefined {
  try {
    return files.list(directory);
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}

/** Creates a directory and any missing parents, durably. */
export async function createDirectory(files: FileSystem, directory: string): Promise<void> {
  const parent = dirname(resolve(directory));
  if (!listIfPresent(files, parent)) await createDirectory(files, parent);
  files.makeDirectory(directory);
  await files.syncDirectory(parent);
}
