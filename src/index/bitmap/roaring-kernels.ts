// Kernels that combine a set of rows with an index's stored rows: roaring bitmaps, and packed row numbers.
// Bitmaps are read as they are stored, in the portable format: https://github.com/RoaringBitmap/RoaringFormatSpec

import { Kernel, threadField } from '../../core/wasm/kernel.js';
import { copyMemory, forRange, local, repeatWhile, store, when } from '../../core/wasm/statements.js';
import { constant, type I32, type I64, least, load, select, without } from '../../core/wasm/values.js';
import { fieldAt, fieldMask } from '../../segment/encoding/lanes.js';
import { fetch, PoolWindow, readWanted, want } from '../../segment/pool/kernels.js';
import {
  BITS_OFFSET,
  bitsOf,
  combinePage,
  fillLines,
  forEachPage,
  forEachStretch,
  fullLines,
  LINE_ROWS,
  lineBit,
  liveLines,
  MAX_PAGES,
  masksOf,
  OPERATION,
  PAGE_BYTES,
  PAGE_SCRATCH,
  spanOfLines,
} from '../../segment/rows/kernels.js';

const COOKIE_WITH_RUNS = 12347;
/** A bitmap with run containers has an offset table only from this many containers. */
const OFFSET_TABLE_THRESHOLD = 4;
const MAX_ARRAY_CONTAINER = 4096;
const MAX_HEADER_BYTES = 8 + 8 * MAX_PAGES;

const KIND = { none: 0, dense: 1, array: 2, runs: 3 };
const CONTAINER = { kind: 0, offset: 4, length: 8, bytes: 16 };
/** A description of each page's container. */
const CONTAINERS = threadField(MAX_PAGES * CONTAINER.bytes);
const HEADER = threadField(MAX_HEADER_BYTES);

const containerOf = (page: I32): I32 => local(CONTAINERS.address.add(page.and(MAX_PAGES - 1).mul(CONTAINER.bytes)));

/** Fills `CONTAINERS`. If the header must be read, so are the first `ahead` bytes. */
const readHeader = new Kernel('readHeader', ['i32', 'i32', 'i32'], null, (offset, length, ahead) => {
  const [header, size] = [HEADER.address, local(least(length, MAX_HEADER_BYTES))];
  copyMemory(header, fetch.call(offset, size, ahead), size);
  forEachPage((page) => store.i32(containerOf(page), KIND.none, CONTAINER.kind));
  const hasRuns = local(load.u16(header).eq(COOKIE_WITH_RUNS));
  const count = local(select(hasRuns, load.u16(header, 2).add(1), load.i32(header, 4)));
  const descriptions = local(select(hasRuns, count.add(7).shr(3).add(4), 8));
  const table = local(descriptions.add(count.mul(4)));
  const hasTable = local(hasRuns.eq(0).or(count.ge(OFFSET_TABLE_THRESHOLD)));
  const start = local(table.add(count.mul(hasTable).mul(4)));
  forRange(0, count, 1, (i) => {
    const description = local(header.add(descriptions).add(i.mul(4)));
    const cardinality = local(load.u16(description, 2).add(1));
    const isRuns = local(load.u16(header, 4).shr(i).and(hasRuns));
    const isDense = local(cardinality.gt(MAX_ARRAY_CONTAINER));
    const bytes = local(select(isDense, constant('i32', PAGE_BYTES), cardinality.mul(2)));
    when(isRuns, () =>
      when(
        hasTable,
        () => bytes.set(select(i.add(1).lt(count), load.i32(header.add(table).add(i.mul(4)), 4), length).sub(start)),
        () =>
          bytes.set(
            load
              .u16(fetch.call(offset.add(start), 2, 2))
              .mul(4)
              .add(2),
          ),
      ),
    );
    const container = containerOf(load.u16(description));
    const plainKind = select(isDense, constant('i32', KIND.dense), KIND.array);
    store.i32(container, select(isRuns, constant('i32', KIND.runs), plainKind), CONTAINER.kind);
    store.i32(container, offset.add(start), CONTAINER.offset);
    store.i32(container, bytes, CONTAINER.length);
    start.set(start.add(bytes));
  });
});

function markBit(how: 'or' | 'xor', bits: I32, row: I32, offset = 0): void {
  const address = local(bits.add(row.shr(3)));
  store.u8(address, load.u8(address, offset)[how](constant('i32', 1).shl(row.and(7))), offset);
}

/** Visits the start and end of each stretch of an array container's entries that lies in some lines. */
function forEachEntryStretch(container: I32, length: I32, lines: I64, write: (start: I32, end: I32) => void): void {
  const [at, end] = [local(container), local(container.add(length))];
  const firstFrom = (row: I32): I32 => {
    const [first, left] = [local(at), local(end.sub(at).shr(1))];
    repeatWhile(left, () => {
      const half = local(left.shr(1));
      const isBefore = local(load.u16(first.add(half.mul(2))).lt(row));
      first.set(select(isBefore, first.add(half.mul(2)).add(2), first));
      left.set(select(isBefore, left.sub(half).sub(1), half));
    });
    return first;
  };
  forEachStretch(lines, (first, after) => {
    at.set(firstFrom(local(first.mul(LINE_ROWS))));
    write(at, firstFrom(local(after.mul(LINE_ROWS))));
  });
}

/** Sets or toggles the bits of an array container in a page's. It searches past the lines that are not wanted. */
function arrayKernel(how: 'or' | 'xor'): Kernel<readonly ['i32', 'i32', 'i32', 'i64'], null> {
  return new Kernel(`${how}Array`, ['i32', 'i32', 'i32', 'i64'], null, (at, length, bits, lines) => {
    forEachEntryStretch(at, length, lines, (start, end) =>
      forRange(start, end, 2, (entry) => markBit(how, bits, local(load.u16(entry)))),
    );
  });
}

const [orArray, xorArray] = [arrayKernel('or'), arrayKernel('xor')];

/** Makes some lines of a set's page live. Those that were not start empty. */
function takeInLines(set: I32, page: I32, lines: I64): void {
  fillLines.call(bitsOf(set, page), without(lines, liveLines(set, page)), 0);
  store.i64(masksOf(set, page), liveLines(set, page).or(lines));
}

/** A shift reads only the last five bits of its count. */
const bitAt = (bits: I32, row: I32, offset = 0): I32 =>
  load
    .i32(bits.add(row.shr(5).shl(2)), offset)
    .shr(row)
    .and(1);

/** How many of an array container's rows a page of a set has, in some of its live lines. */
const countArray = new Kernel(
  'countArray',
  ['i32', 'i32', 'i32', 'i32', 'i64'],
  'i32',
  (at, length, set, page, lines) => {
    const [count, bits, full] = [local(0), local(bitsOf(set, page)), local(fullLines(set, page))];
    forEachEntryStretch(at, length, lines.and(full), (start, end) => count.set(count.add(end.sub(start).shr(1))));
    forEachEntryStretch(at, length, without(lines, full), (start, end) => {
      const rest = local(end.sub(end.sub(start).and(7)));
      forRange(start, rest, 8, (entry) => {
        const four = local(load.i64(entry));
        const rows = [0, 16, 32, 48].map((shift) => local(four.shr(shift).toI32().and(0xffff)));
        for (const row of rows) count.set(count.add(bitAt(bits, row)));
      });
      forRange(rest, end, 2, (entry) => count.set(count.add(bitAt(bits, local(load.u16(entry))))));
    });
    return count;
  },
);

/** Sets the bits of a run container in `PAGE_SCRATCH`. */
const spreadRuns = new Kernel('spreadRuns', ['i32', 'i32'], null, (at, length) => {
  const ones = constant('i64', -1);
  forRange(at.add(2), at.add(length), 4, (run) => {
    const first = local(load.u16(run));
    const last = local(first.add(load.u16(run, 2)));
    const [word, lastWord] = [first, last].map((row) => local(PAGE_SCRATCH.address.add(row.shr(6).mul(8))));
    const bits = local(ones.shl(first.toI64()).or(load.i64(word)));
    repeatWhile(word.lt(lastWord), () => {
      store.i64(word, bits);
      bits.set(ones);
      word.set(word.add(8));
    });
    store.i64(word, bits.and(ones.shr(last.xor(63).toI64())));
  });
});

/**
 * Combines a set with the bitmap at `offset`, in the lines that are live in `scope`. Only the containers of those are
 * read, and of a dense container only the part that they span. Gives the count, for COUNT.
 */
export const combineBitmap = new Kernel(
  'combineBitmap',
  ['i32', 'i32', 'i32', 'i32', 'i32', 'i32'],
  'i32',
  (operation, set, scope, offset, length, pages) => {
    const wantedPages = local(0);
    forEachPage((page) => wantedPages.set(wantedPages.add(liveLines(scope, page).popcnt().toI32().gt(32))));
    readHeader.call(offset, length, select(wantedPages.eq(pages), length, 0));

    const forEachWanted = (
      write: (part: { page: I32; kind: I32; start: I32; size: I32; skipped: I32 }) => void,
    ): void =>
      forEachPage((page) =>
        when(liveLines(scope, page).ne(0), () => {
          const container = containerOf(page);
          const kind = local(load.i32(container, CONTAINER.kind));
          const span = spanOfLines(local(liveLines(scope, page)));
          const skipped = local(select(kind.eq(KIND.dense), span.start, 0));
          const start = local(load.i32(container, CONTAINER.offset).add(skipped));
          const size = local(select(kind.eq(KIND.dense), span.length, load.i32(container, CONTAINER.length)));
          write({ page, kind, start, size, skipped });
        }),
      );
    forEachWanted(({ kind, start, size }) => when(kind, () => want.call(start, size)));
    readWanted.call();

    const count = local(0);
    forEachWanted(({ page, kind, start, size, skipped }) => {
      const lines = local(select(kind, liveLines(scope, page), 0));
      const bits = local(0);
      when(kind, () => bits.set(fetch.call(start, size, size).sub(skipped)));
      const combineAsBits = (): void => {
        when(kind.gt(KIND.dense), () => {
          fillLines.call(PAGE_SCRATCH.address, lines, 0);
          when(
            kind.eq(KIND.array),
            () => orArray.call(bits, size, PAGE_SCRATCH.address, lines),
            () => spreadRuns.call(bits, size),
          );
          bits.set(PAGE_SCRATCH.address);
        });
        count.set(count.add(combinePage.call(operation, set, page, bits, lines, 0)));
      };
      // An array's few rows are applied to the set as they are, unless they are to narrow it.
      const combineAsRows = (): void => {
        const mark = (kernel: typeof orArray) => (): void => {
          takeInLines(set, page, lines);
          kernel.call(bits, size, bitsOf(set, page), lines);
        };
        when(operation.eq(OPERATION.or), mark(orArray));
        when(operation.eq(OPERATION.xor), mark(xorArray));
        when(operation.eq(OPERATION.count), () =>
          count.set(count.add(countArray.call(bits, size, set, page, lines.and(liveLines(set, page))))),
        );
      };
      const narrows = operation.eq(OPERATION.and).or(operation.eq(OPERATION.andNot));
      when(kind.ne(KIND.array).or(narrows), combineAsBits, combineAsRows);
    });
    return count;
  },
);

/** A width, and the content offset of packed rows, with the start and end of a stretch of them, or of a list of such. */
const STRETCH = ['i32', 'i32', 'i32', 'i32'] as const;

function forEachPackedRow(width: I32, offset: I32, start: I32, end: I32, write: (row: I32) => void): void {
  const [window, mask] = [new PoolWindow(), fieldMask(width)];
  const [bit, endBit] = [local(start.mul(width)), local(end.mul(width))];
  repeatWhile(bit.lt(endBit), () => {
    const first = local(bit.shr(3));
    const bytesTo = (stop: I32): I32 => local(stop.add(7).shr(3).sub(first));
    const fields = local(window.at(local(offset.add(first)), bytesTo(bit.add(width)), bytesTo(endBit)).sub(first));
    const stop = local(least(local(window.end.sub(offset).mul(8)), endBit).sub(width));
    repeatWhile(bit.le(stop), () => {
      write(local(fieldAt(fields, bit).and(mask)));
      bit.set(bit.add(width));
    });
  });
}

/** For a list of stretches, each an i32 start and end. The blocks that the pool lacks are read together. */
function forEachListedRow(width: I32, offset: I32, list: I32, listEnd: I32, write: (row: I32) => void): void {
  const forEachStretch = (visit: (start: I32, end: I32) => void): void =>
    forRange(list, listEnd, 8, (at) => visit(local(load.i32(at)), local(load.i32(at, 4))));
  forEachStretch((start, end) => {
    const first = local(start.mul(width).shr(3));
    want.call(offset.add(first), end.mul(width).add(7).shr(3).sub(first));
  });
  readWanted.call();
  forEachStretch((start, end) => forEachPackedRow(width, offset, start, end, write));
}

function markingKernels(how: 'or' | 'xor') {
  return {
    /** Makes every line of `scope` live in a set that has no full line, and then marks packed rows with no test. */
    many: new Kernel(`${how}ManyRows`, [...STRETCH, 'i32', 'i32'], null, (width, offset, list, end, set, scope) => {
      forEachPage((page) => takeInLines(set, page, local(liveLines(scope, page))));
      forEachListedRow(width, offset, list, end, (row) => markBit(how, set, row, BITS_OFFSET));
    }),
    /** Marks those that are in lines of `scope`, and makes only their own lines live. */
    few: new Kernel(`${how}FewRows`, [...STRETCH, 'i32', 'i32'], null, (width, offset, list, end, set, scope) => {
      forEachListedRow(width, offset, list, end, (row) => {
        const page = local(row.div(8 * PAGE_BYTES));
        const line = local(lineBit(row.div(LINE_ROWS)).and(liveLines(scope, page)));
        when(without(line, liveLines(set, page)).ne(0), () => takeInLines(set, page, line));
        markBit(how, set, row, BITS_OFFSET);
      });
    }),
  };
}

export const MARK_ROWS = { or: markingKernels('or'), xor: markingKernels('xor') };

/** Writes an i32 for each packed row: how many up to it are in the set, all of whose lines must be spelled out. */
export const countPackedRows = new Kernel(
  'countPackedRows',
  [...STRETCH, 'i32', 'i32'],
  null,
  (width, offset, start, end, set, out) => {
    const count = local(0);
    forEachPackedRow(width, offset, start, end, (row) => {
      count.set(count.add(bitAt(set, row, BITS_OFFSET)));
      store.i32(out, count);
      out.set(out.add(4));
    });
  },
);
