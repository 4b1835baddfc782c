// The steps of a stable radix sort of rows by the 64-bit words beside them, highest digit first, as parts of a kernel.

import { threadField } from '../wasm/kernel.js';
import { INTS } from '../wasm/number-kernels.js';
import { block, fillMemory, forRange, local, loop, when } from '../wasm/statements.js';
import { constant, type I32, type I64, least, select } from '../wasm/values.js';
import { loadSortWord, setWord } from './sort-words.js';

/** The addresses of an i64 and an i32 for each row. */
export interface Entries {
  readonly words: I32;
  readonly rows: I32;
}

/** Up to here, insertion beats clearing and summing a histogram. */
export const INSERTION_ROWS = 32;

const MAX_DIGIT_BITS = 12;
/** A longer stretch outgrows the cache, so it is split into few enough parts to write at once. */
const MAX_CACHED_ROWS = 1 << 16;
const SPLIT_BITS = 8;

/** An i32 for each bucket: where it ends. */
export const BUCKET_ENDS = threadField(4 << MAX_DIGIT_BITS);

export interface Buckets {
  readonly count: I32;
  /** Whether the entries are in order already, within each bucket too. */
  readonly isSorted: I32;
}

/** Orders a stretch by the highest digit in which its words differ. A short or sorted one is left as one bucket. */
export function distribute(entries: Entries, spare: Entries, start: I32, end: I32): Buckets {
  const { words, rows } = entries;
  const ends = local(BUCKET_ENDS.address);
  const [count, isSorted] = [local(1), local(0)];
  const length = local(end.sub(start));
  INTS.set(ends, constant('i32', 0), end);
  block((leave) => {
    leave(length.le(INSERTION_ROWS));
    const { min, max, ascends } = survey(words, start, end);
    isSorted.set(ascends);
    leave(isSorted);

    const cachedBits = least(local(constant('i32', 33).sub(length.clz())), MAX_DIGIT_BITS);
    const digitBits = local(select(length.le(MAX_CACHED_ROWS), cachedBits, SPLIT_BITS));
    const spanBits = local(constant('i32', 64).sub(max.sub(min).clz().toI32()));
    const shift = local(spanBits.sub(least(spanBits, digitBits)).toI64());
    const digitOf = (word: I64): I32 => local(word.sub(min).shr(shift).toI32());
    count.set(digitOf(max).add(1));
    isSorted.set(shift.eq(0));

    fillMemory(ends, 0, count.shl(2));
    forRange(start, end, 1, (i) => {
      const word = local(loadSortWord(words, i));
      const digit = digitOf(word);
      INTS.set(ends, digit, INTS.get(ends, digit).add(1));
      setEntry(spare, i, word, INTS.get(rows, i));
    });
    const total = local(start);
    forRange(0, count, 1, (digit) => {
      const size = local(INTS.get(ends, digit));
      INTS.set(ends, digit, total);
      total.set(total.add(size));
    });
    forRange(start, end, 1, (i) => {
      const word = local(loadSortWord(spare.words, i));
      const digit = digitOf(word);
      const at = local(INTS.get(ends, digit));
      INTS.set(ends, digit, at.add(1));
      setEntry(entries, at, word, INTS.get(spare.rows, i));
    });
  });
  return { count, isSorted };
}

function survey(words: I32, start: I32, end: I32): { min: I64; max: I64; ascends: I32 } {
  const min = local(loadSortWord(words, start));
  const max = local(min);
  const ascends = local(1);
  forRange(start, end, 1, (i) => {
    const word = local(loadSortWord(words, i));
    ascends.set(ascends.and(word.ge(max)));
    min.set(select<I64>(word.lt(min), word, min));
    max.set(select<I64>(word.gt(max), word, max));
  });
  return { min, max, ascends };
}

export function insertionSort(entries: Entries, start: I32, end: I32): void {
  const { words, rows } = entries;
  forRange(start.add(1), end, 1, (i) => {
    const word = local(loadSortWord(words, i));
    when(loadSortWord(words, i.sub(1)).gt(word), () => {
      const row = local(INTS.get(rows, i));
      const at = local(i);
      loop((leaveIf) => {
        setEntry(entries, at, loadSortWord(words, at.sub(1)), INTS.get(rows, at.sub(1)));
        at.set(at.sub(1));
        leaveIf(at.eq(start));
        leaveIf(loadSortWord(words, at.sub(1)).le(word));
      });
      setEntry(entries, at, word, row);
    });
  });
}

function setEntry({ words, rows }: Entries, index: I32, word: I64, row: I32): void {
  setWord(words, index, word);
  INTS.set(rows, index, row);
}
