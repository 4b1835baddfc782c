import type { ArrayType } from '../vectors/vector.js';
import { type Allocate, firstRows } from '../vectors/vector-ops.js';
import { filled, updated, withKernelArrays } from '../wasm/arrays.js';
import { Kernel } from '../wasm/kernel.js';
import { currentMachine } from '../wasm/machine.js';
import { BYTES, INTS } from '../wasm/number-kernels.js';
import { local, loop, repeatWhile, store, when } from '../wasm/statements.js';
import { constant, type I32, load, select } from '../wasm/values.js';
import { BUCKET_ENDS, distribute, INSERTION_ROWS, insertionSort } from './radix-sort.js';
import {
  BYTES_PER_WORD,
  goesOn,
  hasSeveralWords,
  KEY,
  KEY_BYTES,
  loadSortWord,
  type SortColumn,
  spell,
  writeKeyFields,
} from './sort-words.js';

export interface SortOptions {
  /** Only these rows, which are sorted in place. */
  readonly rows?: Int32Array | undefined;
  /** For the result and the working memory, in the memory of kernels: 24 bytes a row. */
  readonly allocate?: Allocate;
  /** Where a row of the result differs from the one before, `marks` is given the mark of the first key that does. */
  readonly changes?: { readonly marks: Uint8Array; readonly byKey: readonly number[] };
}

/**
 * The row numbers below `length`, ordered by the keys; ties keep their order. Rows are sorted by one word at a
 * time and only those that tie go on to the next, so later keys and long text cost nothing unless they decide.
 */
export function sortRows(keys: readonly SortColumn[], length: number, options: SortOptions = {}): Int32Array {
  const { allocate, rows = firstRows(length, allocate), changes } = options;
  const count = rows.length;
  if (keys.length === 0 || count < 2) return rows;
  const machine = currentMachine();
  withKernelArrays(machine, (arrays) => {
    const firstKey = arrays.reserve(keys.length * KEY_BYTES);
    const lastKey = firstKey + (keys.length - 1) * KEY_BYTES;
    for (const [place, key] of keys.entries())
      writeKeyFields(key, length, changes?.byKey[place] ?? 0, firstKey + place * KEY_BYTES, arrays);
    const room = (type: ArrayType): number =>
      allocate ? Number(arrays.pass(filled(allocate(type, count)))) : arrays.reserve(count * type.BYTES_PER_ELEMENT);
    const [words, spareWords, spareRows] = [room(Float64Array), room(Float64Array), room(Int32Array)];
    const [sorted, marks] = [rows, changes?.marks].map((array) => (array ? Number(arrays.pass(updated(array))) : 0));

    machine.words.set([count, NONE, firstKey, 0], spareWords / 4);
    machine.words[spareRows / 4] = 0;
    const run = machine.use(sortStretches);
    for (let next = 0; next !== NONE; ) next = run(next, words, sorted, spareWords, spareRows, lastKey, marks);
  });
  return rows;
}

/**
 * The layout of a stretch of rows that is still to be sorted. These form a linked list, stored in each stretch's own
 * spare words, which have room since a stretch has at least two rows. Its first spare row says whether its sort words
 * have been computed.
 */
const STRETCH = { end: 0, next: 4, key: 8, depth: 12 } as const;
const NONE = -1;

/** The kernel returns after about this many rows, so that V8 can swap in its optimised code. */
const ROWS_PER_CALL = 1 << 14;

/** Works on the list that starts at `head`, and returns where what is left of it starts. */
const sortStretches = new Kernel(
  'sortStretches',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (head, words, rows, spareWords, spareRows, lastKey, marks) => {
    const entries = { words, rows };
    const fieldsOf = (start: I32): I32 => local(spareWords.add(start.shl(3)));
    const postpone = (start: I32, end: I32, key: I32, depth: I32, isSpelled: boolean): void => {
      const fields = fieldsOf(start);
      store.i32(fields, end, STRETCH.end);
      store.i32(fields, head, STRETCH.next);
      store.i32(fields, key, STRETCH.key);
      store.i32(fields, depth, STRETCH.depth);
      INTS.set(spareRows, start, +isSpelled);
      head.set(start);
    };

    const done = local(0);
    repeatWhile(head.ne(NONE).and(done.lt(ROWS_PER_CALL)), () => {
      const start = local(head);
      const fields = fieldsOf(start);
      const [end, key, depth] = [STRETCH.end, STRETCH.key, STRETCH.depth].map((field) =>
        local(load.i32(fields, field)),
      );
      head.set(load.i32(fields, STRETCH.next));
      done.set(done.add(end.sub(start)));

      const markChange = (at: I32): void =>
        when(marks.ne(0).and(at.ne(start)), () => BYTES.set(marks, at, load.i32(key, KEY.mark)));
      /** Passes each run of equal words on to the key's next word, or to the next key. */
      const passOnTies = (from: I32, to: I32): void => {
        const at = local(from);
        repeatWhile(at.lt(to), () => {
          const first = local(at);
          const word = local(loadSortWord(words, first));
          markChange(first);
          loop((leaveIf) => {
            at.set(at.add(1));
            leaveIf(at.eq(to));
            leaveIf(loadSortWord(words, at).ne(word));
          });
          when(at.sub(first).gt(1), () =>
            when(
              goesOn(key, word),
              () => postpone(first, at, key, depth.add(BYTES_PER_WORD), false),
              () => when(key.ne(lastKey), () => postpone(first, at, key.add(KEY_BYTES), constant('i32', 0), false)),
            ),
          );
        });
      };

      when(INTS.get(spareRows, start).eq(0), () => spell.call(key, depth, rows, words, start, end));
      const buckets = distribute(entries, { words: spareWords, rows: spareRows }, start, end);
      const mostInserted = local(select<I32>(buckets.isSorted, end, INSERTION_ROWS));
      const [bucket, from] = [local(0), local(start)];
      const bucketEnd = INTS.get(BUCKET_ENDS.address, bucket);
      // Short buckets that adjoin are finished together. A long one is distributed again.
      loop((leaveIf) => {
        const to = local(from);
        repeatWhile(bucket.lt(buckets.count).and(bucketEnd.sub(to).le(mostInserted)), () => {
          to.set(bucketEnd);
          bucket.set(bucket.add(1));
        });
        when(buckets.isSorted.eq(0), () => insertionSort(entries, from, to));
        when(marks.or(key.ne(lastKey)).or(hasSeveralWords(key)), () => passOnTies(from, to));
        leaveIf(to.eq(end));
        from.set(bucketEnd);
        bucket.set(bucket.add(1));
        markChange(to);
        postpone(to, from, key, depth, true);
      });
    });
    return head;
  },
);
