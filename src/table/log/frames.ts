import { BitloomError, corrupt } from '../../core/errors.js';
import { crc32 } from '../../core/system/addons.js';

// The bytes of a manifest file: a header, then frames. See docs/commit-log.md.

const MAGIC = 'BLMF';
/** Version 2 added types and kinds of index. A log of version 1 reads as one of version 2 that has none of them. */
export const FORMAT_VERSION = 2;

/** The same in every version, so that "too new" is never taken for "damaged". */
export const HEADER = { version: 4, salt: 8, checksum: 12, bytes: 16 } as const;

/** A frame is the file's salt, the payload's length, the payload, and a checksum: a word each but the payload. */
export const WORD = 4;
export const FRAME_OVERHEAD = 3 * WORD;

export function damagedLog(path: string, reason: string): BitloomError {
  const advice = 'Nothing was changed. Put back a whole copy of this file, or restore a backup into an empty directory';
  return corrupt(path, `${reason}. ${advice}`);
}

/** Never zero, which is what unwritten space holds. Being random, it cannot be planted in rows to fake a frame. */
export function newSalt(): number {
  return 1 + Math.floor(Math.random() * 0xffff_fffe);
}

export function encodeHeader(salt: number, version: number): Buffer {
  const header = Buffer.alloc(HEADER.bytes);
  header.write(MAGIC, 'latin1');
  header.writeUInt32LE(version, HEADER.version);
  header.writeUInt32LE(salt, HEADER.salt);
  header.writeUInt32LE(crc32(header.subarray(0, HEADER.checksum)), HEADER.checksum);
  return header;
}

export function decodeHeader(header: Buffer, path: string): { salt: number; version: number } {
  if (header.length < HEADER.bytes) throw damagedLog(path, 'it is cut short');
  const sound =
    header.toString('latin1', 0, MAGIC.length) === MAGIC &&
    header.readUInt32LE(HEADER.checksum) === crc32(header.subarray(0, HEADER.checksum));
  if (!sound) throw damagedLog(path, 'its header fails its checksum');
  const version = header.readUInt32LE(HEADER.version);
  if (version < 1 || version > FORMAT_VERSION) {
    const message = `${path} was written by a newer Bitloom: it has format version ${version}, not ${FORMAT_VERSION}`;
    throw new BitloomError('unsupported', message, { file: path });
  }
  return { salt: header.readUInt32LE(HEADER.salt), version };
}

/** Seeded with the frame's position, so that a sound frame in the wrong place fails too. */
function frameChecksum(body: Uint8Array, position: number): number {
  return crc32(body, position >>> 0);
}

/** Reused, since a stream of fresh buffers makes V8 collect its whole heap many times a second. */
const scratch = Buffer.allocUnsafe(2 ** 20);

/** The next call may overwrite the result. */
export function encodeFrame(payload: Uint8Array, salt: number, position: number): Buffer {
  const size = payload.length + FRAME_OVERHEAD;
  const frame = size <= scratch.length ? scratch.subarray(0, size) : Buffer.allocUnsafe(size);
  frame.writeUInt32LE(salt, 0);
  frame.writeUInt32LE(payload.length, WORD);
  frame.set(payload, 2 * WORD);
  frame.writeUInt32LE(frameChecksum(frame.subarray(0, -WORD), position), frame.length - WORD);
  return frame;
}

/**
 * Written after a frame once it has been synced, to show other processes that it is durable. It is the salt, which
 * the next frame would put there anyway.
 */
export function encodeSyncMark(salt: number): Buffer {
  const mark = Buffer.allocUnsafe(WORD);
  mark.writeUInt32LE(salt);
  return mark;
}

export function hasSyncMark(bytes: Buffer, at: number, salt: number): boolean {
  return at + WORD <= bytes.length && bytes.readUInt32LE(at) === salt;
}

/** The payload of the frame at `at`, or null if no sound one is there. `bytes` starts at `origin` in the file. */
export function decodeFrame(bytes: Buffer, at: number, salt: number, origin: number): Buffer | null {
  if (at + FRAME_OVERHEAD > bytes.length || bytes.readUInt32LE(at) !== salt) return null;
  const end = at + 2 * WORD + bytes.readUInt32LE(at + WORD);
  if (end + WORD > bytes.length) return null;
  const sound = bytes.readUInt32LE(end) === frameChecksum(bytes.subarray(at, end), origin + at);
  return sound ? bytes.subarray(at + 2 * WORD, end) : null;
}

/** The checksum that ends `bytes`, which end with a frame. */
export function lastChecksumOf(bytes: Buffer): number {
  return bytes.readUInt32LE(bytes.length - WORD);
}

/** Whether `bytes` end before the frame at `at` does. */
export function isCutShort(bytes: Buffer, at: number): boolean {
  return at + FRAME_OVERHEAD > bytes.length || at + FRAME_OVERHEAD + bytes.readUInt32LE(at + WORD) > bytes.length;
}

/**
 * Whether the bad frame at `at` was once whole, and so is damaged and not torn. Only after a frame's sync is anything
 * written behind it: another frame, or a sync mark with nothing but zeros to follow.
 */
export function wasSynced(bytes: Buffer, at: number, salt: number, origin: number): boolean {
  const mark = encodeSyncMark(salt);
  for (let next = bytes.indexOf(mark, at + 1); next >= 0; next = bytes.indexOf(mark, next + 1)) {
    if (decodeFrame(bytes, next, salt, origin) || bytes.subarray(next + WORD).every((byte) => byte === 0)) return true;
  }
  return false;
}
