import { bytesOf, copyBytes, dataViewOf } from '../core/bytes.js';
import { allocateNew } from '../core/vector-ops.js';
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

/** A multiple of 8, so the words after the header stay aligned. */
function denseHeaderBytes(containers: number): number {
  return 8 + 8 * containers;
}

/** Room for a header and then plain words, which is the layout of a bitmap whose containers are all dense. */
export function allocateDense(containers: number, allocate = allocateNew): Int32Array {
  const header = denseHeaderBytes(containers) / 4;
  return allocate<Int32Array>(Int32Array, header + containers * CONTAINER_WORDS).subarray(header);
}

/** Makes the buffer of `allocateDense` a serialized bitmap, except that each container claims to be full. */
export function withDenseHeader(words: Int32Array): Uint8Array {
  const containers = words.length / CONTAINER_WORDS;
  const header = new Uint32Array(words.buffer, 0, denseHeaderBytes(containers) / 4);
  header.set([COOKIE_WITHOUT_RUNS, containers]);
  for (let key = 0; key < containers; key++) {
    header[2 + key] = key | ((PAGE_ROWS - 1) << 16);
    header[2 + containers + key] = header.byteLength + key * CONTAINER_BYTES;
  }
  return new Uint8Array(words.buffer);
}

/**
 * Sets the bits of a serialized bitmap in zeroed `words`. The library can hand out only row ids, which for a dense
 * container is a hundred times slower than copying it. It also crashes on bad bytes, where this throws a RangeError.
 */
export function expandBitmap(bytes: Uint8Array, words: Int32Array): void {
  const data = dataViewOf(bytes);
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
      copyBytes(bytes, at, at + CONTAINER_BYTES, bytesOf(words), firstRow / 8);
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
