import { perArrayKind } from './array-kernels.js';
import { dataViewOf } from './bytes.js';
import { isCompact, numberRange } from './number-range.js';
import { RadixSorter } from './radix-sort.js';
import { type BytesVector, type NumberArray, sliceVector, type Vector } from './vector.js';
import { type Allocate, allocateNew, firstRows } from './vector-ops.js';

export interface SortKey {
  readonly vector: Vector;
  readonly descending: boolean;
  /** Where NULLs go in the result, whatever the direction. */
  readonly nullsFirst: boolean;
}

/** Spells each value of a key as a series of unsigned 32-bit words that order as the values do. */
interface Spelling {
  /**
   * Sets the sorter's words from `start` to `end` to the next that may differ among their rows, which are equal up to
   * `depth`. Returns the depth at which rows that tie on it go on, or `SPELLED` if they are equal.
   */
  fill(sorter: RadixSorter, start: number, end: number, depth: number): number;
}

const SPELLED = -1;

/** A spelling, and what to sort by once it has run out. */
interface Stage extends Spelling {
  /** Its place among the keys. */
  readonly key: number;
  readonly descending: boolean;
  /** The number of stages to advance for rows that tie on `word`. */
  advance(word: number): number;
}

const fillDistances = perArrayKind(
  (values: NumberArray, min: number, { rows, words }: RadixSorter, start: number, end: number): void => {
    for (let i = start; i < end; i++) words[i] = values[rows[i]] - min;
  },
);

function spellCompact(values: NumberArray, min: number): Spelling {
  const fill = fillDistances(values);
  return {
    fill(sorter, start, end) {
      fill(values, min, sorter, start, end);
      return SPELLED;
    },
  };
}

const float = new Float64Array(1);
const floatWords = new Int32Array(float.buffer);
const SIGN_BIT = 1 << 31;

/** A double's two halves, with negative numbers inverted. NaN follows everything, and -0 ties with 0. */
function spellFloats(values: NumberArray): Spelling {
  return {
    fill({ rows, words }, start, end, depth) {
      for (let i = start; i < end; i++) {
        const value = values[rows[i]];
        float[0] = value + 0;
        const invert = floatWords[1] >> 31;
        if (Number.isNaN(value)) words[i] = -1;
        else words[i] = depth === 0 ? floatWords[1] ^ (invert | SIGN_BIT) : floatWords[0] ^ invert;
      }
      return depth === 0 ? 1 : SPELLED;
    },
  };
}

/** Four bytes a word, padded with zeros. Values that tie on all their bytes are then ordered by length. */
function spellBytes(vector: BytesVector): Spelling {
  const { offsets, bytes } = vector;
  const view = dataViewOf(bytes);
  return {
    fill({ rows, words }, start, end, equalBytes) {
      const depth = sharedPrefix(vector, rows, start, end, equalBytes);
      let [shortest, longest] = [0x7fff_ffff, 0];
      for (let i = start; i < end; i++) {
        const from = offsets[rows[i]];
        const length = offsets[rows[i] + 1] - from;
        let word = 0;
        if (length - depth >= 4) word = view.getInt32(from + depth);
        else for (let at = depth; at < length; at++) word |= bytes[from + at] << (24 - 8 * (at - depth));
        words[i] = word;
        shortest = Math.min(shortest, length);
        longest = Math.max(longest, length);
      }
      if (longest > depth) return shortest === longest && longest <= depth + 4 ? SPELLED : depth + 4;
      for (let i = start; i < end; i++) words[i] = offsets[rows[i] + 1] - offsets[rows[i]];
      return SPELLED;
    },
  };
}

/** How many leading bytes the rows share, given that they share `known`. It stops at once where they share no more. */
function sharedPrefix(
  { offsets, bytes }: BytesVector,
  rows: Int32Array,
  start: number,
  end: number,
  known: number,
): number {
  const first = offsets[rows[start]];
  let shared = offsets[rows[start] + 1] - first;
  for (let i = start + 1; i < end && shared > known; i++) {
    const from = offsets[rows[i]];
    const most = Math.min(shared, offsets[rows[i] + 1] - from);
    for (shared = known; shared < most && bytes[from + shared] === bytes[first + shared]; ) shared++;
  }
  return Math.max(shared, known);
}

function spell(vector: Vector): Spelling {
  if (vector.kind === 'bytes') return spellBytes(vector);
  if (vector.kind === 'dictionary') return spellCompact(vector.codes, 0);
  const range = numberRange([vector]);
  return isCompact(range, 2 ** 32) ? spellCompact(vector.values, range.min) : spellFloats(vector.values);
}

function stagesOf({ vector, descending, nullsFirst }: SortKey, key: number, length: number): Stage[] {
  const byValue = { ...spell(sliceVector(vector, 0, length)), key, descending, advance: () => 1 };
  if (!vector.nulls) return [byValue];
  // NULLs are set apart first, and then skip the stage that would read their arbitrary values.
  const byNull = {
    ...spellCompact(vector.nulls, 0),
    key,
    descending: nullsFirst,
    advance: (isNull: number) => 1 + isNull,
  };
  return [byNull, byValue];
}

export interface SortOptions {
  /** Only these rows, which are sorted in place. */
  readonly rows?: Int32Array | undefined;
  /** For the result and the working memory: 16 bytes a row. */
  readonly allocate?: Allocate;
  /** Where a row of the result differs from the one before, `marks` is given the mark of the first key that does. */
  readonly changes?: { readonly marks: Uint8Array; readonly byKey: readonly number[] };
}

/**
 * The row numbers below `length`, ordered by the keys; ties keep their order. Rows are sorted by one word at a
 * time and only those that tie go on to the next, so later keys and long text cost nothing unless they decide.
 */
export function sortRows(keys: readonly SortKey[], length: number, options: SortOptions = {}): Int32Array {
  const { allocate = allocateNew, rows = firstRows(length, allocate), changes } = options;
  const sorter = new RadixSorter(rows, allocate);
  const { words } = sorter;
  const stages = keys.flatMap((key, place) => stagesOf(key, place, length));
  // Stretches still to sort, four numbers each. Recursion would overflow on long shared prefixes.
  const pending = stages.length > 0 && rows.length > 1 ? [0, rows.length, 0, 0] : [];
  while (pending.length > 0) {
    const depth = pending.pop() as number;
    const position = pending.pop() as number;
    const end = pending.pop() as number;
    const start = pending.pop() as number;
    const stage = stages[position];
    const invert = stage.descending ? -1 : 0;
    const nextDepth = stage.fill(sorter, start, end, depth);
    if (invert) for (let i = start; i < end; i++) words[i] ^= invert;
    sorter.sort(start, end);
    if (changes) markChanges(words, start, end, changes.marks, changes.byKey[stage.key]);
    if (nextDepth === SPELLED && position === stages.length - 1) continue;
    for (let first = start, next = start + 1; first < end; first = next++) {
      while (next < end && words[next] === words[first]) next++;
      if (next - first === 1) continue;
      const word = words[first] ^ invert;
      if (nextDepth !== SPELLED) pending.push(first, next, position, nextDepth);
      else if (position + stage.advance(word) < stages.length) {
        pending.push(first, next, position + stage.advance(word), 0);
      }
    }
  }
  return rows;
}

function markChanges(words: Int32Array, start: number, end: number, marks: Uint8Array, mark: number): void {
  for (let i = start + 1; i < end; i++) if (words[i] !== words[i - 1]) marks[i] = mark;
}
