import { bytesOf, copyBytes, dataViewOf } from './bytes.js';
import type { BytesVector } from './vector.js';
import type { Allocate } from './vector-ops.js';

const SLOT_BYTES = 16;
/** Laying the entries out pays off if the average one is used this often. */
const MIN_REPEATS = 8;

/**
 * The entries at `rows`, end to end, if they are few and short. Row -1 is empty. Every row copies a whole slot, and
 * the next overwrites the excess: branching on each entry's length would cost three times as much.
 */
export function gatherShortBytes(
  entries: BytesVector,
  rows: Int32Array,
  allocate: Allocate,
): Pick<BytesVector, 'offsets' | 'bytes'> | undefined {
  const fits = rows.length * SLOT_BYTES < 2 ** 31;
  const table = fits && entries.length * MIN_REPEATS <= rows.length ? layOut(entries) : undefined;
  if (!table) return undefined;
  const { sizes, words } = table;
  const offsets = allocate<Int32Array>(Int32Array, rows.length + 1);
  const bytes = allocate<Uint8Array>(Uint8Array, sumSizes(sizes, rows, offsets));
  for (let row = copySlots(words, rows, offsets, dataViewOf(bytes)); row < rows.length; row++) {
    const start = (rows[row] + 1) * SLOT_BYTES;
    copyBytes(bytesOf(words), start, start + sizes[rows[row] + 1], bytes, offsets[row]);
  }
  return { offsets, bytes };
}

/** A slot for each entry, after an empty one. */
function layOut({ offsets, bytes, length }: BytesVector): { sizes: Uint8Array; words: Int32Array } | undefined {
  const sizes = new Uint8Array(length + 1);
  const slots = new Uint8Array((length + 1) * SLOT_BYTES);
  for (let entry = 0; entry < length; entry++) {
    if (offsets[entry + 1] - offsets[entry] > SLOT_BYTES) return undefined;
    sizes[entry + 1] = offsets[entry + 1] - offsets[entry];
    copyBytes(bytes, offsets[entry], offsets[entry + 1], slots, (entry + 1) * SLOT_BYTES);
  }
  return { sizes, words: new Int32Array(slots.buffer) };
}

function sumSizes(sizes: Uint8Array, rows: Int32Array, offsets: Int32Array): number {
  let size = 0;
  for (let row = 0; row < rows.length; row++) {
    offsets[row] = size;
    size = (size + sizes[rows[row] + 1]) | 0;
  }
  offsets[rows.length] = size;
  return size;
}

/** Returns the first row whose slot would pass the end. */
function copySlots(words: Int32Array, rows: Int32Array, offsets: Int32Array, out: DataView): number {
  const last = out.byteLength - SLOT_BYTES;
  let row = 0;
  for (; row < rows.length && offsets[row] <= last; row++) {
    const at = offsets[row];
    const word = (rows[row] + 1) << 2;
    out.setInt32(at, words[word], true);
    out.setInt32(at + 4, words[word + 1], true);
    out.setInt32(at + 8, words[word + 2], true);
    out.setInt32(at + 12, words[word + 3], true);
  }
  return row;
}
