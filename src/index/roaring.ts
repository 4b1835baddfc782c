import { createRequire } from 'node:module';
import type { RoaringBitmap32 } from 'roaring';
import { PAGE_ROWS } from '../segment/segment.js';

// Bitmaps are stored in roaring's portable format: https://github.com/RoaringBitmap/RoaringFormatSpec

/** A container covers one page of rows. */
export const CONTAINER_WORDS = PAGE_ROWS / 32;
const CONTAINER_BYTES = PAGE_ROWS / 8;

const COOKIE_WITHOUT_RUNS = 12346;
const COOKIE_WITH_RUNS = 12347;
/** A bitmap with run containers has an offset table only from this many containers. */
const OFFSET_TABLE_THRESHOLD = 4;
const MAX_ARRAY_CONTAINER = 4096;

let library: typeof RoaringBitmap32 | undefined;

/** Loaded on first use: that takes longer than opening a database and answering a one-column count. */
function roaringBitmap(): typeof RoaringBitmap32 {
  library ??= (createRequire(import.meta.url)('roaring') as typeof import('roaring')).RoaringBitmap32;
  return library;
}

const pageViews: RoaringBitmap32[] = [];

/** A view of every row of one page. Roaring's own would be a run, and an AND with that trusts stored cardinalities. */
export function wholePage(page: number): RoaringBitmap32 {
  pageViews[page] ??= viewAsBitmap(new Uint8Array(denseHeaderBytes(1) + CONTAINER_BYTES).fill(0xff).buffer, 1, page);
  return pageViews[page];
}

/** The stored form of a view's bits. */
export function serializeView(view: RoaringBitmap32): Uint8Array {
  // An AND counts each container afresh, and picks its kind to suit.
  const bitmap = roaringBitmap().and(view, view);
  try {
    bitmap.runOptimize();
    return bitmap.serialize('portable');
  } finally {
    bitmap.clear();
  }
}

/** The size of the header that `viewAsBitmap` writes. A multiple of 8, so the words after it stay aligned. */
export function denseHeaderBytes(containers: number): number {
  return 8 + 8 * containers;
}

/**
 * Lends plain words to roaring's SIMD routines without copying them: `buffer` holds room for a header and then the
 * words, which is the portable form of a bitmap whose containers are all dense. Each container claims to be full, so
 * the view is good only for operations that ignore stored cardinalities, as `and` and `andCardinality` do.
 */
export function viewAsBitmap(buffer: ArrayBuffer, containers: number, firstKey = 0): RoaringBitmap32 {
  const header = new Uint32Array(buffer, 0, denseHeaderBytes(containers) / 4);
  header.set([COOKIE_WITHOUT_RUNS, containers]);
  for (let key = 0; key < containers; key++) {
    header[2 + key] = (firstKey + key) | ((PAGE_ROWS - 1) << 16);
    header[2 + containers + key] = header.byteLength + key * CONTAINER_BYTES;
  }
  return roaringBitmap().unsafeFrozenView(new Uint8Array(buffer), 'unsafe_frozen_portable');
}

/**
 * Sets the bits of a serialized bitmap in zeroed `words`. The library can hand out only row ids, which for a dense
 * container is a hundred times slower than copying it. It also crashes on bad bytes, where this throws a RangeError.
 */
export function expandBitmap(bytes: Uint8Array, words: Int32Array): void {
  const data = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  const hasRuns = data.getUint16(0, true) === COOKIE_WITH_RUNS;
  const containers = hasRuns ? data.getUint16(2, true) + 1 : data.getUint32(4, true);
  const descriptions = hasRuns ? 4 + Math.ceil(containers / 8) : 8;
  let at = descriptions + containers * (hasRuns && containers < OFFSET_TABLE_THRESHOLD ? 4 : 8);

  for (let i = 0; i < containers; i++) {
    const firstRow = data.getUint16(descriptions + 4 * i, true) * PAGE_ROWS;
    const cardinality = data.getUint16(descriptions + 4 * i + 2, true) + 1;
    if (hasRuns && bytes[4 + (i >>> 3)] & (1 << (i & 7))) {
      const end = at + 2 + 4 * data.getUint16(at, true);
      for (at += 2; at < end; at += 4) {
        const start = firstRow + data.getUint16(at, true);
        setRun(words, start, start + data.getUint16(at + 2, true) + 1);
      }
    } else if (cardinality > MAX_ARRAY_CONTAINER) {
      const container = new Uint8Array(words.buffer, words.byteOffset + firstRow / 8, CONTAINER_BYTES);
      container.set(bytes.subarray(at, at + CONTAINER_BYTES));
      at += CONTAINER_BYTES;
    } else {
      for (const end = at + 2 * cardinality; at < end; at += 2) {
        const row = firstRow + data.getUint16(at, true);
        words[row >>> 5] |= 1 << row;
      }
    }
  }
}

function setRun(words: Int32Array, start: number, end: number): void {
  const first = start >>> 5;
  const last = (end - 1) >>> 5;
  const head = -1 << start;
  const tail = -1 >>> -end;
  if (first === last) words[first] |= head & tail;
  else {
    words[first] |= head;
    words.fill(-1, first + 1, last);
    words[last] |= tail;
  }
}
