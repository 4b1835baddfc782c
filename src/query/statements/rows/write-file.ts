import type { Stats } from 'node:fs';
import { type FileHandle, open, realpath, rename, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { BitloomError } from '../../../core/errors.js';
import { randomToken } from '../../../core/random-token.js';
import { keepable } from '../../../formats/export.js';
import { zlib } from '../../../formats/zlib.js';

type OutputFile = Pick<FileHandle, 'write' | 'datasync' | 'close'>;

/** Is done with each chunk before it asks for the next, so a chunk's memory can be reused. */
async function writeChunks(file: OutputFile, chunks: AsyncIterable<Uint8Array>, replaces: boolean): Promise<void> {
  try {
    for await (const chunk of chunks) {
      for (let at = 0; at < chunk.length; ) at += (await file.write(chunk, at)).bytesWritten;
    }
    // Or else a power cut could keep the rename and not the bytes, and so lose the old file and the new.
    if (replaces) await file.datasync();
  } finally {
    await file.close();
  }
}

/** Writes beside the file and renames, so that a failure leaves what was there. A name ending in .gz is gzipped. */
export async function writeWhole(
  path: string,
  bytes: AsyncIterable<Uint8Array>,
  database: string,
  openFile: (path: string, flags: string, mode?: number) => Promise<OutputFile> = open,
): Promise<void> {
  const write = (to: string, flags: 'w' | 'wx', replaced?: Stats): Promise<void> => {
    const store = async (chunks: AsyncIterable<Uint8Array>): Promise<void> =>
      writeChunks(await openFile(to, flags, replaced?.mode), chunks, replaced !== undefined);
    return path.endsWith('.gz') ? pipeline(keepable(bytes), zlib().createGzip(), store) : store(bytes);
  };
  try {
    const existing = await stat(path).catch(() => undefined);
    // A pipe or a device cannot be replaced.
    if (existing && !existing.isFile()) return await write(path, 'w');
    const destination = existing ? await realpath(path) : path;
    if ((await realpath(dirname(destination))) === (await realpath(database))) {
      throw new BitloomError('invalid', `cannot write ${path}: it is in the database's own directory`, { file: path });
    }
    const temporary = `${destination}.${randomToken()}.tmp`;
    try {
      await write(temporary, 'wx', existing);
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
