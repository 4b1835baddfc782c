import { closeSync, openSync, readSync, statfsSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { BitloomError } from '../errors.js';

/** Where one database's queries put the rows that do not fit in memory. */
export interface SpillSpace {
  readonly directory: string;
  /** In bytes, for all its queries together. */
  readonly limit: number;
  readonly used: BigInt64Array;
}

/** Plain data, since all threads share a descriptor. Each adds to the file at a place that it first reserves. */
export interface SpillFile {
  readonly space: SpillSpace;
  readonly descriptor: number;
  readonly size: BigInt64Array;
  /** What the space's `used` may reach before the disk is nearly full. */
  readonly room: number;
}

/** Content that lies in these pieces of a file, in order. */
export interface SpillPieces {
  readonly file: SpillFile;
  readonly pieces: readonly { readonly position: number; readonly length: number }[];
}

/** The rest is left to the database's own writes, and to other programs. */
const FREE_DISK_SHARE = 0.9;
const DISK_FULL = '53100';
const LIMIT_EXCEEDED = '53400';

function sharedCounter(): BigInt64Array {
  return new BigInt64Array(new SharedArrayBuffer(8));
}

export function createSpillSpace(directory: string, limit: number): SpillSpace {
  return { directory, limit, used: sharedCounter() };
}

/** The file has no name, so nothing else can open it, and it goes with the process however that ends. */
export function openSpillFile(space: SpillSpace): SpillFile {
  return inSpace(space, () => {
    const { bavail, bsize } = statfsSync(space.directory);
    const room = Number(Atomics.load(space.used, 0)) + bavail * bsize * FREE_DISK_SHARE;
    const path = join(space.directory, `bitloom-${crypto.randomUUID()}`);
    const descriptor = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return { space, descriptor, size: sharedCounter(), room };
  });
}

/** No thread may still be using the file. */
export function closeSpillFile({ space, descriptor, size }: SpillFile): void {
  Atomics.sub(space.used, 0, Atomics.exchange(size, 0, 0n));
  closeSync(descriptor);
}

/** Returns where the bytes went. */
export function appendTo({ space, descriptor, size, room }: SpillFile, bytes: Uint8Array): number {
  const position = Number(Atomics.add(size, 0, BigInt(bytes.length)));
  const used = Number(Atomics.add(space.used, 0, BigInt(bytes.length))) + bytes.length;
  if (used > space.limit) {
    const limit = `${Math.round(space.limit / 2 ** 20)} MiB`;
    const message = `the query needs over ${limit} of temporary files; raise spillLimit or memoryLimit`;
    throw new BitloomError('limit', message, { sqlState: LIMIT_EXCEEDED });
  }
  if (used > room) throw diskFull(space);
  inSpace(space, () => {
    for (let done = 0; done < bytes.length; )
      done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
  });
  return position;
}

export function readFrom({ space, descriptor }: SpillFile, position: number, target: Uint8Array): void {
  inSpace(space, () => {
    for (let done = 0; done < target.length; ) {
      const count = readSync(descriptor, target, done, target.length - done, position + done);
      if (count === 0) throw new Error('it ends too soon');
      done += count;
    }
  });
}

/** Fills `target` from `offset` in the content, and returns the count read, which is 0 once the file is closed. */
export function readPieces({ file, pieces }: SpillPieces, offset: number, target: Uint8Array): number {
  if (Atomics.load(file.size, 0) === 0n) return 0;
  let done = 0;
  let skip = offset;
  for (const { position, length } of pieces) {
    const count = Math.min(length - skip, target.length - done);
    if (count > 0) {
      readFrom(file, position + skip, target.subarray(done, done + count));
      done += count;
    }
    if (done === target.length) break;
    skip = Math.max(0, skip - length);
  }
  return done;
}

function diskFull({ directory }: SpillSpace): BitloomError {
  const message = `${directory} has no room for the query's temporary files; free some, or set spillDirectory`;
  return new BitloomError('io', message, { file: directory, sqlState: DISK_FULL });
}

function inSpace<T>(space: SpillSpace, work: () => T): T {
  try {
    return work();
  } catch (cause) {
    const { code, message } = cause as NodeJS.ErrnoException;
    if (code === 'ENOSPC' || code === 'EDQUOT') throw diskFull(space);
    const failure = `cannot use a temporary file in ${space.directory} (${message}); check spillDirectory`;
    throw new BitloomError('io', failure, { file: space.directory }, { cause });
  }
}
