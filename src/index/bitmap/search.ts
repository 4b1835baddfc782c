import { compareBytes } from '../../core/bytes.js';
import type { Scalar } from '../../core/values.js';
import type { BytesVector, NumberArray } from '../../core/vector.js';
import type { SortedValues } from './dictionary-page.js';

interface BytesKey {
  readonly bytes: Uint8Array;
  readonly start: number;
  readonly end: number;
}

/** A value in the form that a dictionary holds. */
export type Key = number | BytesKey;

/** For a dictionary of bytes, `encoded` has the value at `place`. */
export function keyOf(value: Scalar, encoded: BytesVector | null, place: number): Key {
  // A bigint is past every safe integer, and stays so when it is rounded.
  if (!encoded) return Number(value);
  return { bytes: encoded.bytes, start: encoded.offsets[place], end: encoded.offsets[place + 1] };
}

/** The first place in `[start, end)` whose value is at least `key`, or greater if `past`; else `end`. */
export function search(sorted: SortedValues, key: Key, past: boolean, start: number, end: number): number {
  return sorted.kind === 'number'
    ? searchNumbers(sorted.values, key as number, past, start, end)
    : searchBytes(sorted, key as BytesKey, past, start, end);
}

/** The next key of a long list lies near the last, so a search that does not start at 0 widens from its start. */
function searchBytes(
  { bytes, offsets }: BytesVector,
  key: BytesKey,
  past: boolean,
  start: number,
  end: number,
): number {
  let low = start;
  for (let high = end, reach = start > 0 ? 2 : end; low < high; reach *= 2) {
    const probe = Math.min(low + reach, (low + high) >>> 1);
    const order = compareBytes(bytes, offsets[probe], offsets[probe + 1], key.bytes, key.start, key.end);
    if (past ? order <= 0 : order < 0) low = probe + 1;
    else high = probe;
  }
  return low;
}

/** Keys tend to be evenly spread, so a guess is usually this close, and spares most of a search's cache misses. */
const GUESS_ERROR = 4;

function searchNumbers(values: NumberArray, key: number, past: boolean, start: number, end: number): number {
  // NaN is last. As a value it fails every comparison below, which puts it there too.
  if (Number.isNaN(key)) return !past && end > start && Number.isNaN(values[end - 1]) ? end - 1 : end;
  let low = start;
  let high = end;
  if (high - low > 4 * GUESS_ERROR) {
    const share = (key - values[low]) / (values[high - 1] - values[low]);
    const guess = share > 0 ? low + ((Math.min(share, 1) * (high - 1 - low)) | 0) : low;
    if (guess - GUESS_ERROR >= low && values[guess - GUESS_ERROR] < key) low = guess - GUESS_ERROR + 1;
    if (guess + GUESS_ERROR < high && values[guess + GUESS_ERROR] > key) high = guess + GUESS_ERROR;
  }
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (past ? values[middle] <= key : values[middle] < key) low = middle + 1;
    else high = middle;
  }
  return low;
}
