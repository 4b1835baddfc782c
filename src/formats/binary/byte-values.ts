// UUIDs and binary values, which both formats hold as plain bytes.
import { isAscii } from 'node:buffer';
import { copyBytes } from '../../core/bytes.js';
import { WIDE_ZERO } from '../../core/values/wide-integers.js';
import type { BytesVector, Vector } from '../../core/vectors/vector.js';
import { allocateBytes, plainBytes } from '../../core/vectors/vector-ops.js';

export const UUID_BYTES = 16;

/** A wide integer's digits are a UUID's bytes, less any leading zeros. */
export function uuidsFromBytes(from: Uint8Array, length: number, nulls: Uint8Array | null): Vector {
  const offsets = new Int32Array(length + 1);
  const bytes = allocateBytes(length * (UUID_BYTES + 1));
  for (let row = 0; row < length; row++) {
    const end = (row + 1) * UUID_BYTES;
    let start = end - UUID_BYTES;
    while (start < end && from[start] === 0) start++;
    bytes[offsets[row]] = WIDE_ZERO + end - start;
    copyBytes(from, start, end, bytes, offsets[row] + 1);
    offsets[row + 1] = offsets[row] + 1 + end - start;
  }
  return { kind: 'bytes', length, nulls, offsets, bytes };
}

/** Values of `width` bytes each. */
export function fixedWidthBytes(
  bytes: Uint8Array,
  width: number,
  length: number,
  nulls: Uint8Array | null,
): BytesVector {
  const offsets = Int32Array.from({ length: length + 1 }, (_, row) => row * width);
  return { kind: 'bytes', length, nulls, bytes, offsets };
}

/** In a vector of BYTEA, a byte from 0x80 up takes two: the UTF-8 of the character with that number. */
export function byteaFromBytes(vector: Vector): BytesVector {
  const raw = plainBytes(vector);
  const { length, bytes: from, offsets: starts } = raw;
  if (isAscii(from.subarray(starts[0], starts[length]))) return raw;
  const offsets = new Int32Array(length + 1);
  const bytes = allocateBytes(2 * (starts[length] - starts[0]));
  for (let row = 0, at = 0; row < length; offsets[++row] = at) {
    for (let i = starts[row]; i < starts[row + 1]; i++) {
      if (from[i] >= 0x80) bytes[at++] = 0xc0 | (from[i] >> 6);
      bytes[at++] = from[i] >= 0x80 ? from[i] & 0xbf : from[i];
    }
  }
  return { ...raw, offsets, bytes };
}

export function bytesFromBytea(vector: Vector): BytesVector {
  const held = plainBytes(vector);
  const { length, nulls, bytes: from, offsets: starts } = held;
  const offsets = new Int32Array(length + 1);
  const bytes = allocateBytes(starts[length] - starts[0]);
  for (let row = 0, at = 0; row < length; offsets[++row] = at) {
    if (nulls?.[row]) continue;
    for (let i = starts[row]; i < starts[row + 1]; i++)
      bytes[at++] = from[i] < 0x80 ? from[i] : (from[i] << 6) | (from[++i] & 0x3f);
  }
  return { ...held, offsets, bytes };
}
