import { perArrayKind } from './array-kernels.js';
import { isCompact, numberRange } from './number-range.js';
import { RadixSorter } from './radix-sort.js';
import { type BytesVector, type NumberArray, sliceVector, type Vector } from './vector.js';

export interface SortKey {
  readonly vector: Vector;
  readonly descending: boolean;
  /** Where NULLs go in the result, whatever the direction. */
  readonly nullsFirst: boolean;
}

/** Spells each value of a key as a series of unsigned 32-bit words that order as the values do. */
interface Spelling {
  /** Sets the sorter's words from `start` to `end` to word number `depth` of their rows. */
  fill(sorter: RadixSorter, start: number, end: number, depth: number): void;
  /** Whether every value is one word. */
  readonly single?: boolean;
  /** Whether values that have `word` at `depth` may still differ in a later word. */
  continues(word: number, depth: number): boolean;
}

/** A spelling, and what to sort by once it has run out. */
interface Stage extends Spelling {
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
  return { fill: (sorter, start, end) => fill(values, min, sorter, start, end), single: true, continues: () => false };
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
    },
    continues: (_, depth) => depth === 0,
  };
}

const BYTES_PER_WORD = 3;
const MORE_BYTES = BYTES_PER_WORD + 1;

/** Three bytes a word, then how many of them the value has, which puts a prefix first. */
function spellBytes({ offsets, bytes }: BytesVector): Spelling {
  return {
    fill({ rows, words }, start, end, depth) {
      for (let i = start; i < end; i++) {
        const at = offsets[rows[i]] + depth * BYTES_PER_WORD;
        const left = offsets[rows[i] + 1] - at;
        let word = Math.min(left, MORE_BYTES);
        if (left > 0) word |= bytes[at] << 24;
        if (left > 1) word |= bytes[at + 1] << 16;
        if (left > 2) word |= bytes[at + 2] << 8;
        words[i] = word;
      }
    },
    continues: (word) => (word & 0xff) === MORE_BYTES,
  };
}

function spell(vector: Vector): Spelling {
  if (vector.kind === 'bytes') return spellBytes(vector);
  if (vector.kind === 'dictionary') return spellCompact(vector.codes, 0);
  const range = numberRange([vector]);
  return isCompact(range, 2 ** 32) ? spellCompact(vector.values, range.min) : spellFloats(vector.values);
}

function stagesOf({ vector, descending, nullsFirst }: SortKey, length: number): Stage[] {
  const byValue = { ...spell(sliceVector(vector, 0, length)), descending, advance: () => 1 };
  if (!vector.nulls) return [byValue];
  // NULLs are set apart first, and then skip the stage that would read their arbitrary values.
  const byNull = { ...spellCompact(vector.nulls, 0), descending: nullsFirst, advance: (isNull: number) => 1 + isNull };
  return [byNull, byValue];
}

/**
 * The row numbers below `length`, ordered by the keys; ties keep their order. Rows are sorted by one word at a
 * time and only those that tie go on to the next, so later keys and long text cost nothing unless they decide.
 */
export function sortRows(keys: readonly SortKey[], length: number): Int32Array {
  const sorter = new RadixSorter(length);
  const { words } = sorter;
  const stages = keys.flatMap((key) => stagesOf(key, length));
  // Stretches still to sort, four numbers each. Recursion would overflow on long shared prefixes.
  const pending = stages.length > 0 && length > 1 ? [0, length, 0, 0] : [];
  while (pending.length > 0) {
    const depth = pending.pop() as number;
    const position = pending.pop() as number;
    const end = pending.pop() as number;
    const start = pending.pop() as number;
    const stage = stages[position];
    const invert = stage.descending ? -1 : 0;
    stage.fill(sorter, start, end, depth);
    if (invert) for (let i = start; i < end; i++) words[i] ^= invert;
    sorter.sort(start, end);
    if (stage.single && position === stages.length - 1) continue;
    for (let first = start, next = start + 1; first < end; first = next++) {
      while (next < end && words[next] === words[first]) next++;
      if (next - first === 1) continue;
      const word = words[first] ^ invert;
      if (stage.continues(word, depth)) pending.push(first, next, position, depth + 1);
      else if (position + stage.advance(word) < stages.length) {
        pending.push(first, next, position + stage.advance(word), 0);
      }
    }
  }
  return sorter.rows;
}
