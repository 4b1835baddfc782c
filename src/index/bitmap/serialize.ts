import type { RoaringBitmap32 } from 'roaring';
import { listBits } from '../../core/bits.js';
import { roaring } from '../../core/system/addons.js';
import type { Allocate } from '../../core/vectors/vector-ops.js';
import { pagesFor } from '../../segment/rows/pages.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import { withPageMemory } from '../../segment/write/page-memory.js';

const PAGE_BITS = Math.log2(PAGE_ROWS);

let bitmaps: [RoaringBitmap32, RoaringBitmap32] | undefined;

/**
 * A bitmap that never becomes garbage. Node unloads the addon before an exiting worker's last collection, and the
 * object's finalizer would then crash the process. The addon holds a view's bytes by a handle that no collection
 * clears, so the bytes are made to hold both objects.
 */
function permanentBitmap(): RoaringBitmap32 {
  const library = roaring().RoaringBitmap32;
  const permanent = [new library()];
  const bytes = Object.assign(permanent[0].serialize('portable'), { permanent });
  permanent.push(library.unsafeFrozenView(bytes, 'unsafe_frozen_portable'));
  return permanent[0];
}

/** Queries spread a run container about five times slower than they combine a dense one, so runs must save this much. */
const LEAST_RUN_SAVING = 2;
/** Roaring holds a page's rows as a sorted array until they are more than this share of it, and then as bits. */
const SPARSE_SHARE = 1 / 16;

/** Builds roaring bitmaps, one at a time. The addon is loaded at the first, so queries that only read never load it. */
export class BitmapBuilder {
  private readonly bitmap: RoaringBitmap32;
  private readonly spare: RoaringBitmap32;
  private readonly segmentRows: number;

  constructor(segmentRows: number) {
    bitmaps ??= [permanentBitmap(), permanentBitmap()];
    [this.bitmap, this.spare] = bitmaps;
    this.bitmap.clear();
    this.segmentRows = segmentRows;
  }

  /** The rows must ascend, and the builder be new. */
  startWith(rows: Int32Array): this {
    this.bitmap.addMany(unsigned(rows));
    return this;
  }

  /** Adds rows in any order, with no repeats. */
  add(rows: Int32Array): void {
    const { bitmap, spare, segmentRows } = this;
    withPageMemory((allocate) => {
      if (bitmap.size >= SPARSE_SHARE * segmentRows) {
        for (const some of byPage(rows, segmentRows, allocate)) bitmap.addMany(unsigned(some));
      } else {
        // Adding a row between those of an array would move all that follow it. A union merges them in one pass.
        spare.clear();
        bitmap.orInPlace(spare.addMany(unsigned(sorted(rows, segmentRows, allocate))));
      }
    });
  }

  /** Adds the rows of a bitmap in portable form, which is far quicker than adding them one by one. */
  addSerialized(bytes: Uint8Array): void {
    this.spare.deserialize(bytes, 'portable');
    this.spare.removeRunCompression();
    this.bitmap.orInPlace(this.spare);
  }

  /** The portable form of the rows so far. */
  serialize(): Uint8Array {
    const { bitmap, spare } = this;
    // Runs are tried on a copy, since adding rows to them is slow.
    spare.copyFrom(bitmap);
    spare.runOptimize();
    const [plain, withRuns] = [bitmap, spare].map((each) => each.getSerializationSizeInBytes('portable'));
    return (withRuns * LEAST_RUN_SAVING <= plain ? spare : bitmap).serialize('portable');
  }
}

function unsigned(rows: Int32Array): Uint32Array {
  return new Uint32Array(rows.buffer, rows.byteOffset, rows.length);
}

function sorted(rows: Int32Array, segmentRows: number, allocate: Allocate): Int32Array {
  const words = allocate<Int32Array>(Int32Array, Math.ceil(segmentRows / 32)).fill(0);
  for (let i = 0; i < rows.length; i++) words[rows[i] >>> 5] |= 1 << rows[i];
  return listBits(words, 0, allocate<Int32Array>(Int32Array, rows.length));
}

/** Roaring searches for a row's container whenever it is not that of the row before, so rows go in a page at a time. */
function byPage(rows: Int32Array, segmentRows: number, allocate: Allocate): Int32Array[] {
  const room = Math.min(rows.length, PAGE_ROWS);
  const ends = Int32Array.from({ length: pagesFor(segmentRows) }, (_, page) => page * room);
  const grouped = allocate<Int32Array>(Int32Array, ends.length * room);
  for (let i = 0; i < rows.length; i++) grouped[ends[rows[i] >>> PAGE_BITS]++] = rows[i];
  return Array.from(ends, (end, page) => grouped.subarray(page * room, end));
}
