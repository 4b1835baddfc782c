// Searches an index's dictionary as it is stored. See `dictionary-page.ts` for the layout of a page.

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { f64x2, i32x4, v128 } from '../../core/wasm/simd.js';
import { copyMemory, finish, forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, least, load, select } from '../../core/wasm/values.js';
import { asDoubles, fieldAt, fieldMask, fieldReader, runningSums } from '../../segment/encoding/lanes.js';
import { fetch, readWanted, want } from '../../segment/pool/kernels.js';
import { MAX_SEGMENT_ROWS } from '../../segment/segment.js';
import { DICTIONARY_PAGE_VALUES, SEQUENCE, UNPACKED } from './layout.js';

/** One end of a range: a number or the place of some bytes, and which position is wanted. */
export const CUT = { number: 0, start: 0, length: 4, mode: 8, bytes: 16 } as const;
/** The first position whose value is at least the key, or is greater; or the dictionary's start or end. */
export const MODE = { atLeast: 0, greater: 1, start: 2, end: 3 } as const;

/** The widest gaps that can be summed in 32 bits, given that a sequence has at most 2^11 of them. */
const MAX_SUMMED_WIDTH = 20;

// Each holds doubles: numbers, or the offsets of text. Decoding may write 16 too many.
export const ROWS_BEFORE = threadField(8 * (DICTIONARY_PAGE_VALUES + 16));
export const VALUES = threadField(8 * (DICTIONARY_PAGE_VALUES + 17));
const FENCES = threadField(8 * (MAX_SEGMENT_ROWS / DICTIONARY_PAGE_VALUES + 17));

/** Decodes `count` numbers to doubles, and gives the offset of what follows them. */
const readSequence = new Kernel('readSequence', ['i32', 'i32', 'i32'], 'i32', (offset, count, out) => {
  const header = local(fetch.call(offset, SEQUENCE.bytes, SEQUENCE.bytes));
  const width = local(load.i32(header, SEQUENCE.width));
  const leastGap = local(load.i32(header, SEQUENCE.leastGap));
  const total = local(load.f64(header, SEQUENCE.first).toI64());
  const isUnpacked = local(width.eq(UNPACKED));
  const size = local(select(isUnpacked, count.mul(8), count.add(30).shr(5).mul(width).mul(4)).add(SEQUENCE.bytes));
  const body = local(fetch.call(offset, size, size).add(SEQUENCE.bytes));
  const end = local(out.add(count.mul(8)));
  const next = local(offset.add(size));
  when(isUnpacked, () => {
    copyMemory(out, body, count.mul(8));
    finish(next);
  });
  const mask = local(select(width, fieldMask(width), 0));
  // Where all the gaps add up to under 2^32, they are summed four at a time.
  when(width.le(MAX_SUMMED_WIDTH).and(leastGap.lt(2 ** MAX_SUMMED_WIDTH)), () => {
    const [read, sumsOf] = [fieldReader(32, width), runningSums()];
    const [firsts, leastGaps, masks] = [f64x2.splat(total.toF64()), i32x4.splat(leastGap), i32x4.splat(mask)].map(
      local<'v128'>,
    );
    const unused = local(constant('i32', 32).sub(width));
    store.f64(out, total.toF64());
    forRange(out.add(8), end, 16 * 8, (to) => {
      const sums = read(body).map((fields) =>
        sumsOf(i32x4.add(v128.and(i32x4.shrU(fields, unused), masks), leastGaps)),
      );
      for (const [i, pair] of sums.flatMap(asDoubles).entries()) store.v128(to, f64x2.add(pair, firsts), 16 * i);
      body.set(body.add(width.mul(2)));
    });
    finish(next);
  });
  const bit = local(0);
  forRange(out, end, 8, (to) => {
    store.f64(to, total.toF64());
    total.set(total.add(fieldAt(body, bit).and(mask).add(leastGap).toI64()));
    bit.set(bit.add(width));
  });
  return next;
});

/** Decodes a page into `ROWS_BEFORE` and `VALUES`, and gives the offset of its text. `hasText` is 0 or 1. */
export const readPage = new Kernel(
  'readPage',
  ['i32', 'i32', 'i32', 'i32'],
  'i32',
  (directory, page, length, hasText) => {
    const entry = local(fetch.call(directory.add(page.mul(4)), 8, 8));
    const start = local(load.i32(entry));
    want.call(start, load.i32(entry, 4).sub(start));
    readWanted.call();
    return readSequence.call(
      readSequence.call(start, length, ROWS_BEFORE.address),
      length.add(hasText),
      VALUES.address,
    );
  },
);

/** Whether some stored text comes before the position that a cut wants. `keys` is where the cut's place counts from. */
const isTextBefore = new Kernel('isTextBefore', ['i32', 'i32', 'i32', 'i32'], 'i32', (offset, length, cut, keys) => {
  const keyLength = local(load.i32(cut, CUT.length));
  const shared = local(least(length, keyLength));
  when(shared, () => {
    const [text, key] = [local(fetch.call(offset, shared, shared)), local(keys.add(load.i32(cut, CUT.start)))];
    forRange(0, shared, 8, (at) => {
      const first = local(
        at.add(
          load
            .i64(text.add(at))
            .xor(load.i64(key.add(at)))
            .ctz()
            .toI32()
            .shr(3),
        ),
      );
      when(first.lt(shared).and(first.lt(at.add(8))), () =>
        finish(load.u8(text.add(first)).lt(load.u8(key.add(first)))),
      );
    });
  });
  return length.lt(keyLength.add(load.i32(cut, CUT.mode)));
});

/** Whether the value whose double is at `entry` comes before the position that a cut wants. */
type Comparer = (entry: I32, text: I32, cut: I32, keys: I32) => I32;

/** NaN is the greatest number, and equals itself. */
const isNumberBefore: Comparer = (entry, _, cut) => {
  const [value, key] = [local(load.f64(entry)), local(load.f64(cut, CUT.number))];
  return select(
    load.i32(cut, CUT.mode),
    value.le(key).or(key.ne(key)),
    value.lt(key).or(key.ne(key).and(value.eq(value))),
  );
};

const isEntryBefore: Comparer = (entry, text, cut, keys) => {
  const [start, end] = [0, 8].map((at) => local(load.f64(entry, at).toI64().toI32()));
  return isTextBefore.call(text.add(start), end.sub(start), cut, keys);
};

/**
 * For each of some ascending cuts, writes two i32: its position, and the number of rows before that. `valueRows` is
 * the number of rows that have any value.
 */
function seekKernel(name: string, isBefore: Comparer, hasText: number): Kernel {
  /** The next key of a long list lies near the last, so a search that does not start at 0 widens from its start. */
  const search = new Kernel(
    `${name}Among`,
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    'i32',
    (table, text, low, high, cut, keys) => {
      const reach = local(select(low, constant('i32', 1), high));
      repeatWhile(low.lt(high), () => {
        const probe = local(least(local(low.add(reach).sub(1)), local(low.add(high).shr(1))));
        when(
          isBefore(local(table.add(probe.mul(8))), text, cut, keys),
          () => low.set(probe.add(1)),
          () => high.set(probe),
        );
        reach.set(least(local(reach.mul(2)), high).add(1));
      });
      return low;
    },
  );
  return new Kernel(
    name,
    ['i32', 'i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
    null,
    (fences, directory, distinct, valueRows, cuts, count, out) => {
      const pages = local(distinct.add(DICTIONARY_PAGE_VALUES - 1).div(DICTIONARY_PAGE_VALUES));
      const [fenceText, text, length] = [local(0), local(0), local(0)];
      // The pages that start before the cut, the one that is decoded, and the last cut's place in that.
      const [earlier, page, place] = [local(0), local(-1), local(0)];
      const moveTo = (next: I32): void =>
        when(next.ne(page), () => {
          page.set(next);
          place.set(0);
          length.set(least(local(distinct.sub(page.mul(DICTIONARY_PAGE_VALUES))), DICTIONARY_PAGE_VALUES));
          text.set(readPage.call(directory, page, length, hasText));
        });
      when(pages.gt(1), () => fenceText.set(readSequence.call(fences, pages.add(hasText), FENCES.address)));
      forRange(cuts, cuts.add(count.mul(CUT.bytes)), CUT.bytes, (cut) => {
        const mode = local(load.i32(cut, CUT.mode));
        const position = local(select(mode.eq(MODE.start), constant('i32', 0), distinct));
        const rows = local(select(mode.eq(MODE.start), constant('i32', 0), valueRows));
        when(mode.lt(MODE.start).and(pages.ne(0)), () => {
          when(pages.gt(1), () => earlier.set(search.call(FENCES.address, fenceText, earlier, pages, cut, cuts)));
          moveTo(local(earlier.sub(earlier.ne(0))));
          place.set(search.call(VALUES.address, text, place, length, cut, cuts));
          position.set(page.mul(DICTIONARY_PAGE_VALUES).add(place));
          when(position.lt(distinct), () => {
            const count = local(ROWS_BEFORE.address.add(place.mul(8)));
            // Just past the page, the count is the first number of the next.
            when(place.eq(length), () =>
              count.set(fetch.call(load.i32(fetch.call(directory.add(page.mul(4)).add(4), 4, 4)), 8, 8)),
            );
            rows.set(load.f64(count).toI64().toI32());
          });
        });
        store.i32(out, position);
        store.i32(out, rows, 4);
        out.set(out.add(8));
      });
    },
  );
}

export const seekNumbers = seekKernel('seekNumbers', isNumberBefore, 0);
export const seekText = seekKernel('seekText', isEntryBefore, 1);
