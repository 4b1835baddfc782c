// Kernels on sets of rows. A set has a bit for each row of a segment, in lines of 1,024 rows, and two masks for each
// page's 64 lines: those that are live (may have a row) and those that are full. Only the bits of lines that are live
// and not full mean anything. So an empty or full stretch costs nothing, and a few rows cost a few lines.

import { SHARED } from '../../core/wasm/heap.js';
import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { i8x16, i16x8, i32x4, v128 } from '../../core/wasm/simd.js';
import {
  copyMemory,
  drop,
  finish,
  forEachBit,
  forRange,
  local,
  loop,
  repeatWhile,
  store,
  type Variable,
  when,
} from '../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, select, type V128, without } from '../../core/wasm/values.js';
import { fetch } from '../pool/kernels.js';
import { MAX_SEGMENT_ROWS, PAGE_ROWS } from '../segment.js';

export const LINE_ROWS = 1024;
export const LINE_BYTES = LINE_ROWS / 8;
export const PAGE_BYTES = PAGE_ROWS / 8;
export const MAX_PAGES = MAX_SEGMENT_ROWS / PAGE_ROWS;

export const MASKS = { live: 0, full: 8, bytes: 16 };
/** The bits follow the masks. */
export const BITS_OFFSET = MAX_PAGES * MASKS.bytes;
export const SET_BYTES = BITS_OFFSET + MAX_PAGES * PAGE_BYTES;

/** What is done to a set with other rows. XOR is only for a set with no full line. COUNT changes nothing. */
export const OPERATION = { and: 0, andNot: 1, or: 2, xor: 3, count: 4 } as const;
export type Operation = (typeof OPERATION)[keyof typeof OPERATION];

/** Room for one page's bits, on their way to `combinePage`. */
export const PAGE_SCRATCH = threadField(PAGE_BYTES);

export const masksOf = (set: I32, page: I32): I32 => set.add(page.mul(MASKS.bytes));
export const liveLines = (set: I32, page: I32): I64 => load.i64(masksOf(set, page), MASKS.live);
export const lineBit = (line: I32): I64 => constant('i64', 1).shl(line.toI64());
export const fullLines = (set: I32, page: I32): I64 => load.i64(masksOf(set, page), MASKS.full);
export const bitsOf = (set: I32, page: I32): I32 => set.add(page.mul(PAGE_BYTES)).add(BITS_OFFSET);

const VECTORS = Array.from({ length: LINE_BYTES / 16 }, (_, i) => 16 * i);

export function forEachPage(write: (page: I32) => void): void {
  forRange(0, MAX_PAGES, 1, write);
}

function setMasks(set: I32, page: I32, live: I64 | number, full: I64 | number): void {
  store.i64(masksOf(set, page), live, MASKS.live);
  store.i64(masksOf(set, page), full, MASKS.full);
}

/** The bytes of a page from its first wanted line to its last. Some line must be wanted. */
export function spanOfLines(lines: I64): { start: I32; length: I32 } {
  const start = local(lines.ctz().toI32().mul(LINE_BYTES));
  return { start, length: local(constant('i32', PAGE_BYTES).sub(lines.clz().toI32().mul(LINE_BYTES)).sub(start)) };
}

/** Visits each stretch of neighbouring lines: its first, and the one after its last. */
export function forEachStretch(lines: I64, write: (first: I32, end: I32) => void): void {
  const rest = local(lines);
  repeatWhile(rest.ne(0), () => {
    const first = local(rest.ctz().toI32());
    // Adding the lowest bit carries through the stretch.
    const carried = local(rest.add(lineBit(first)));
    write(first, local(carried.ctz().toI32()));
    rest.set(rest.and(carried));
  });
}

/** Changes some lines of a page, and gives those that then have a row. */
function lineKernel(
  name: string,
  result: (own: V128, other: V128) => V128,
): Kernel<readonly ['i32', 'i32', 'i64'], 'i64'> {
  return new Kernel(name, ['i32', 'i32', 'i64'], 'i64', (page, otherPage, lines) => {
    const inhabited = local(constant('i64', 0));
    forEachBit(lines, (line) => {
      const [own, other] = [page, otherPage].map((bits) => local(bits.add(line.mul(LINE_BYTES))));
      const results = VECTORS.map((at): V128 => local(result(load.v128(own, at), load.v128(other, at))));
      for (const [i, vector] of results.entries()) store.v128(own, vector, VECTORS[i]);
      inhabited.set(inhabited.or(v128.anyTrue(results.reduce(v128.or)).toI64().shl(line.toI64())));
    });
    return inhabited;
  });
}

/**
 * Uses WebAssembly's own copy, which is over twice as quick. An empty line stays marked live until a later operation
 * sees it.
 */
const copyLines = new Kernel('copyLines', ['i32', 'i32', 'i64'], 'i64', (page, otherPage, lines) => {
  forEachStretch(lines, (first, end) => {
    const start = local(first.mul(LINE_BYTES));
    copyMemory(page.add(start), otherPage.add(start), end.sub(first).mul(LINE_BYTES));
  });
  return lines;
});
const invertLines = lineKernel('invertLines', (_, other) => v128.not(other));
const andLines = lineKernel('andLines', v128.and);
const andNotLines = lineKernel('andNotLines', v128.andNot);
const orLines = lineKernel('orLines', v128.or);
const xorLines = lineKernel('xorLines', v128.xor);

/** Gives every byte of some lines one value. */
export const fillLines = new Kernel('fillLines', ['i32', 'i64', 'i32'], null, (page, lines, word) => {
  const vector = local(i32x4.splat(word));
  forEachBit(lines, (line) => {
    const address = local(page.add(line.mul(LINE_BYTES)));
    for (const at of VECTORS) store.v128(address, vector, at);
  });
});

function countKernel(
  name: string,
  bits: (own: V128, other: V128) => V128,
): Kernel<readonly ['i32', 'i32', 'i64'], 'i32'> {
  return new Kernel(name, ['i32', 'i32', 'i64'], 'i32', (page, otherPage, lines) => {
    // A line adds at most 128 to each of these 16-bit lanes.
    const totals = local(constant('v128', 0));
    forEachBit(lines, (line) => {
      const [own, other] = [page, otherPage].map((each) => local(each.add(line.mul(LINE_BYTES))));
      const counts = VECTORS.map((at) => i8x16.popcnt(bits(load.v128(own, at), load.v128(other, at))));
      totals.set(i16x8.add(totals, i16x8.addPairsU(counts.reduce(i8x16.add))));
    });
    totals.set(i32x4.addPairsU(totals));
    return [0, 1, 2, 3].map((lane) => i32x4.lane(totals, lane)).reduce((a, b) => a.add(b));
  });
}

const countLines = countKernel('countLines', (_, other) => other);
const countSharedLines = countKernel('countSharedLines', v128.and);

/**
 * Combines one page of a set with the bits at `other`, of which the lines `some` may have rows and `all` are full.
 * Gives the number of shared rows for COUNT, which takes no full lines, and else 0.
 */
export const combinePage = new Kernel(
  'combinePage',
  ['i32', 'i32', 'i32', 'i32', 'i64', 'i64'],
  'i32',
  (operation, set, page, other, some, all) => {
    const [live, full, own] = [local(liveLines(set, page)), local(fullLines(set, page)), local(bitsOf(set, page))];
    const mixed = local(without(some, all));
    const [onFull, onMixed] = [local(mixed.and(full)), local(without(mixed.and(live), full))];
    const apply = (kernel: typeof andLines, lines: I64): I64 => kernel.call(own, other, lines);
    const onEmpty = apply(copyLines, without(mixed, live));
    const cases: Record<keyof typeof OPERATION, () => void> = {
      and: () =>
        setMasks(set, page, live.and(all).or(apply(copyLines, onFull)).or(apply(andLines, onMixed)), full.and(all)),
      andNot() {
        const changed = apply(invertLines, onFull).or(apply(andNotLines, onMixed));
        setMasks(set, page, without(live, some).or(changed), without(full, some));
      },
      or: () => setMasks(set, page, live.or(all).or(onEmpty).or(apply(orLines, onMixed)), full.or(all)),
      xor: () => setMasks(set, page, without(live, some).or(onEmpty).or(apply(xorLines, onMixed)), 0),
      count: () => finish(countLines.call(own, other, onFull).add(countSharedLines.call(own, other, onMixed))),
    };
    for (const [name, code] of Object.entries(OPERATION)) when(operation.eq(code), cases[name as keyof typeof cases]);
    return constant('i32', 0);
  },
);

export const combineSets = new Kernel('combineSets', ['i32', 'i32', 'i32'], null, (operation, set, other) => {
  forEachPage((page) => {
    drop(combinePage.call(operation, set, page, bitsOf(other, page), liveLines(other, page), fullLines(other, page)));
  });
});

/** Takes away the rows of a source that has one bit for each. */
export const removeSourceRows = new Kernel('removeSourceRows', ['i32'], null, (set) => {
  forEachPage((page) => {
    const lines = local(liveLines(set, page));
    when(lines.ne(0), () => {
      const { start, length } = spanOfLines(lines);
      const bits = fetch.call(page.mul(PAGE_BYTES).add(start), length, length).sub(start);
      drop(combinePage.call(OPERATION.andNot, set, page, bits, lines, 0));
    });
  });
});

/** Makes the set all the rows of some pages of a segment. */
export const fillPages = new Kernel('fillPages', ['i32', 'i32', 'i32'], null, (set, pages, segmentRows) => {
  forEachPage((page) => {
    const rows = local(least(segmentRows.sub(page.mul(PAGE_ROWS)), PAGE_ROWS).mul(pages.shr(page).and(1)));
    const last = local(lineBit(rows.div(LINE_ROWS)));
    const full = local(select(rows.eq(PAGE_ROWS), constant('i64', -1), last.sub(1)));
    const rest = local(rows.and(LINE_ROWS - 1));
    setMasks(set, page, select(rest, full.or(last), full), full);
    when(rest, () => {
      fillLines.call(bitsOf(set, page), last, 0);
      const end = local(bitsOf(set, page).add(rows.shr(6).mul(8)));
      forRange(end.sub(rest.shr(6).mul(8)), end, 8, (at) => store.i64(at, -1));
      store.i64(end, lineBit(rest).sub(1));
    });
  });
});

/** Makes the set the whole of each line that is live in `other`, within some pages. */
export const coverLines = new Kernel('coverLines', ['i32', 'i32', 'i32'], null, (set, other, pages) => {
  forEachPage((page) => {
    const lines = local(select(pages.shr(page).and(1), liveLines(other, page), 0));
    setMasks(set, page, lines, lines);
  });
});

/**
 * Writes out the bits of the set's empty and full lines, wherever `scope` is live, so that a kernel can read them
 * directly.
 */
export const spellOut = new Kernel('spellOut', ['i32', 'i32'], null, (set, scope) => {
  forEachPage((page) => {
    fillLines.call(bitsOf(set, page), without(liveLines(scope, page), liveLines(set, page)), 0);
    fillLines.call(bitsOf(set, page), liveLines(scope, page).and(fullLines(set, page)), -1);
  });
});

/** A mask of the pages that have a live line. */
export const livePages = new Kernel('livePages', ['i32'], 'i32', (set) => {
  const pages = local(0);
  forEachPage((page) => pages.set(pages.or(liveLines(set, page).ne(0).shl(page))));
  return pages;
});

export const countRows = new Kernel('countRows', ['i32', 'i32'], 'i32', (set, pages) => {
  const count = local(0);
  forEachBit(pages.toI64(), (page) => {
    const mixed = countLines.call(0, bitsOf(set, page), without(liveLines(set, page), fullLines(set, page)));
    count.set(count.add(mixed).add(fullLines(set, page).popcnt().toI32().mul(LINE_ROWS)));
  });
  return count;
});

/** For each byte, the places of its bits as eight i32. Then a flag to say that the table is written. */
const BIT_PLACES = { address: SHARED.bitPlaces, entryBytes: 32, flag: 256 * 32 };

const fillBitPlaces = new Kernel('fillBitPlaces', [], null, () => {
  forRange(0, 256, 1, (byte) => {
    const at = local(byte.mul(BIT_PLACES.entryBytes));
    forEachBit(byte.toI64(), (place) => {
      store.i32(at, place, BIT_PLACES.address);
      at.set(at.add(4));
    });
  });
  store.atomicI64(constant('i32', BIT_PLACES.address), 1, BIT_PLACES.flag);
});

/** Writing this many rows whether or not they exist spares most words a mispredicted branch. */
const ROWS_PER_STEP = 4;
/** From this many rows in a word, it is quicker to look each byte up. */
const DENSE_WORD_ROWS = 17;

function listSparseWord(word: Variable<I64>, row: I32, out: Variable<I32>): void {
  loop((leaveIf) => {
    for (let i = 0; i < ROWS_PER_STEP; i++) {
      store.i32(out, row.add(word.ctz().toI32()), 4 * i);
      word.set(word.and(word.sub(1)));
    }
    leaveIf(word.eq(0));
    out.set(out.add(4 * ROWS_PER_STEP));
  });
}

function listDenseWord(word: Variable<I64>, row: I32, out: Variable<I32>): void {
  // Each byte becomes its own number of bits.
  const pairs = local(word.sub(word.shr(1).and(everyByte(0x55))));
  const fours = local(pairs.and(everyByte(0x33)).add(pairs.shr(2).and(everyByte(0x33))));
  const counts = local(fours.add(fours.shr(4)));
  const [first, eight] = [local(i32x4.splat(row)), local(i32x4.splat(8))];
  for (let shift = 0; shift < 64; shift += 8) {
    const entry = local(word.shr(shift).toI32().and(0xff).mul(BIT_PLACES.entryBytes));
    for (const part of [16, 0]) store.v128(out, i32x4.add(load.v128(entry, BIT_PLACES.address + part), first), part);
    out.set(out.add(counts.shr(shift).toI32().and(0x0f).mul(4)));
    first.set(i32x4.add(first, eight));
  }
}

function everyByte(value: number): I64 {
  const half = constant('i64', value * 0x0101_0101);
  return half.shl(32).or(half);
}

/** Writes the rows of some pages as i32, ascending, each less `origin`, and up to 8 more. Gives their number. */
export const listRows = new Kernel('listRows', ['i32', 'i32', 'i32', 'i32'], 'i32', (set, pages, origin, out) => {
  const end = local(out);
  when(load.atomicI64(constant('i32', BIT_PLACES.address), BIT_PLACES.flag).eq(0), () => fillBitPlaces.call());
  forEachBit(pages.toI64(), (page) => {
    fillLines.call(bitsOf(set, page), fullLines(set, page), -1);
    forEachBit(liveLines(set, page), (line) => {
      const first = local(page.mul(PAGE_ROWS).add(line.mul(LINE_ROWS)));
      const address = local(set.add(first.shr(3)));
      const row = local(first.sub(origin));
      forRange(address, address.add(LINE_BYTES), 8, (at) => {
        const [word, next] = [local(load.i64(at, BITS_OFFSET)), local(end)];
        const count = local(word.popcnt().toI32());
        end.set(end.add(count.mul(4)));
        when(
          count.ge(DENSE_WORD_ROWS),
          () => listDenseWord(word, row, next),
          () => listSparseWord(word, row, next),
        );
        row.set(row.add(64));
      });
    });
  });
  return end.sub(out).shr(2);
});
