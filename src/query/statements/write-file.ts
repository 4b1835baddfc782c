import { randomUUID } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import { BitloomError } from '../../core/errors.js';

/** Writes beside the file and renames, so that a failure leaves what was there. A name ending in .gz is gzipped. */
export async function writeWhole(path: string, bytes: AsyncIterable<Uint8Array>, database: string): Promise<void> {
  const write = (to: string, mode?: number): Promise<void> => {
    const file = createWriteStream(to, { mode });
    return path.endsWith('.gz') ? pipeline(bytes, createGzip(), file) : pipeline(bytes, file);
  };
  try {
    const existing = await stat(path).catch(() => undefined);
    // A pipe or a device cannot be replaced.
    if (existing && !existing.isFile()) return await write(path);
    const destination = existing ? await realpath(path) : path;
    if ((await realpath(dirname(destination))) === (await realpath(database))) {
      throw new BitloomError('invalid', `cannot write ${path}: it is in the database's own directory`, { file: path });
    }
    const temporary = `${destination}.${randomUUID()}.tmp`;
    try {
      await write(temporary, existing?.mode);
      await rename(temporary, destination);
    } finally {
      await rm(temporary, { force: true });
    }
  } catch (error) {
    const { syscall, code } = error as NodeJS.ErrnoException;
    if (syscall === undefined) throw error;
    const kind = code === 'ENOENT' ? 'not_found' : 'io';
    throw new BitloomError(kind, `cannot write ${path}: ${code}`, { file: path }, { cause: error });
  }
}
