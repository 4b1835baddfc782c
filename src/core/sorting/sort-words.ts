// Spells the values of a sort key as unsigned 64-bit words that order as the values do. A number takes one word. Text
// takes a word for every seven bytes, whose last byte says how many bytes remain, so that a prefix sorts first.
import { arrayKind } from '../vectors/array-kernels.js';
import type { Vector } from '../vectors/vector.js';
import type { KernelArrays } from '../wasm/arrays.js';
import { Kernel } from '../wasm/kernel.js';
import { BYTES, FLOATS, INTS, SHORTS } from '../wasm/number-kernels.js';
import { swapBytes } from '../wasm/simd.js';
import { block, forRange, local, store, when } from '../wasm/statements.js';
import { constant, type I32, type I64, least, load, select, without } from '../wasm/values.js';

export interface SortColumn {
  readonly vector: Vector;
  readonly descending: boolean;
  /** Where NULLs go in the result, whatever the direction. */
  readonly nullsFirst: boolean;
}

/** How kernels see a key: the offsets of its i32 fields. `flip` and `nullWord` are 0 or -1, and no value spells either. */
export const KEY = { kind: 0, values: 4, offsets: 8, nulls: 12, flip: 16, nullWord: 20, mark: 24 } as const;
export const KEY_BYTES = 32;

/** The kinds before this are those of `arrayKind`. */
const BYTES_KIND = 4;
export const BYTES_PER_WORD = 7;

/** Writes the fields of a key at `address`, for rows below `length`. */
export function writeKeyFields(
  key: SortColumn,
  length: number,
  mark: number,
  address: number,
  arrays: KernelArrays,
): void {
  const { vector } = key;
  const set = (field: number, value: number): void => {
    arrays.machine.words[(address + field) / 4] = value;
  };
  if (vector.kind === 'bytes') {
    const { offsets, bytes } = vector;
    set(KEY.kind, BYTES_KIND);
    set(KEY.values, arrays.addressOf(bytes.subarray(offsets[0], offsets[length])) - offsets[0]);
    set(KEY.offsets, arrays.addressOf(offsets.subarray(0, length + 1)));
  } else {
    const values = vector.kind === 'number' ? vector.values : vector.codes;
    set(KEY.kind, arrayKind(values));
    set(KEY.values, arrays.addressOf(values.subarray(0, length)));
  }
  set(KEY.nulls, vector.nulls ? arrays.addressOf(vector.nulls.subarray(0, length)) : 0);
  set(KEY.flip, key.descending ? -1 : 0);
  set(KEY.nullWord, key.nullsFirst ? 0 : -1);
  set(KEY.mark, mark);
}

export function hasSeveralWords(key: I32): I32 {
  return load.i32(key, KEY.kind).eq(BYTES_KIND);
}

/** Whether the values whose current word is `word` have more words after it. */
export function goesOn(key: I32, word: I64): I32 {
  const tail = word.toI32().xor(load.i32(key, KEY.flip)).and(0xff);
  return hasSeveralWords(key).and(tail.eq(BYTES_PER_WORD + 2));
}

export function loadSortWord(words: I32, index: I32): I64 {
  return load.i64(words.add(index.shl(3)));
}

export function setWord(words: I32, index: I32, word: I64): void {
  store.i64(words.add(index.shl(3)), word);
}

/** Spells the rows from `start` to `end`, whose first `depth` bytes are equal. Words compare only with those of the same call. */
export const spell = new Kernel(
  'spellKey',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  null,
  (key, depth, rows, words, start, end) => {
    const [kind, values, offsets, nulls] = [KEY.kind, KEY.values, KEY.offsets, KEY.nulls].map((field) =>
      local(load.i32(key, field)),
    );
    const flip = local(load.i32(key, KEY.flip).toI64S());
    const sign = constant('i64', 1).shl(63);
    const spellEach = (wordOf: (row: I32) => I64): void =>
      forRange(start, end, 1, (i) => setWord(words, i, wordOf(local(INTS.get(rows, i))).xor(flip)));

    for (const [itemsKind, items] of [BYTES, SHORTS, INTS].entries())
      when(kind.eq(itemsKind), () => spellEach((row) => items.get(values, row).toI64S().xor(sign)));

    when(kind.eq(BYTES_KIND - 1), () =>
      block((done) => {
        // Whole numbers spread more evenly as integers, so those are tried first.
        block((giveUp) => {
          spellEach((row) => {
            const value = local(FLOATS.getFloat(values, row));
            giveUp(
              value
                .trunc()
                .ne(value)
                .or(value.abs().gt(2 ** 62)),
            );
            return value.toI64().xor(sign);
          });
          done();
        });
        // Negative numbers are inverted. NaN follows everything, and -0 ties with 0.
        spellEach((row) => {
          const value = local(FLOATS.getFloat(values, row).add(0));
          const bits = local(select(value.eq(value), value.bits(), constant('i64', 0x7ff8).shl(48)));
          return bits.xor(bits.shrS(63).or(sign));
        });
      }),
    );

    when(kind.eq(BYTES_KIND), () => {
      // A short loop waits for many scattered reads at once, so each word first holds its row's two offsets.
      forRange(start, end, 1, (i) => setWord(words, i, load.i64(offsets.add(INTS.get(rows, i).shl(2)))));
      forRange(start, end, 1, (i) => {
        const bounds = local(loadSortWord(words, i));
        const from = local(bounds.toI32().add(depth));
        const left = local(bounds.shr(32).toI32().sub(from));
        const excess = constant('i64', -1).shr(least(left, BYTES_PER_WORD).shl(3).toI64());
        const tail = least(left, BYTES_PER_WORD + 1).add(1);
        setWord(
          words,
          i,
          without(swapBytes(load.i64(values.add(from))), excess)
            .or(tail.toI64())
            .xor(flip),
        );
      });
    });

    when(nulls, () => {
      const nullWord = local(load.i32(key, KEY.nullWord).toI64S());
      forRange(start, end, 1, (i) =>
        setWord(words, i, select(BYTES.get(nulls, INTS.get(rows, i)), nullWord, loadSortWord(words, i))),
      );
    });
  },
);
