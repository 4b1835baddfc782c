import { corrupt } from '../../core/errors.js';
import type { ThreadContext } from '../../core/tasks.js';
import type { SqlType } from '../../core/types.js';
import type { ValueSet } from '../../core/value-set.js';
import type { Vector } from '../../core/vector.js';
import { concatVectors, constantVector } from '../../core/vector-ops.js';
import { Slot } from '../../segment/cache.js';
import { withScratch } from '../../segment/encoding/scratch.js';
import { openSealed } from '../../segment/open-files.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import type { FileRef } from '../../segment/segment.js';
import { expandBitmap } from '../roaring-format.js';
import { Bitset, pagesFor, takeEmptyBitset } from '../rows/bitset.js';
import { SWEEP_PAGE_COST } from '../rows/formula.js';
import type { Boundary, Cut, CutSource } from './cover.js';
import { Dictionary } from './dictionary.js';
import { BITMAP_FORMAT, type BitmapFooter, bitmapWeight, type StoredBitmap } from './layout.js';
import { LiveCache } from './live-cache.js';
import { PackedRows } from './packed-rows.js';
import { appendSpan, countBelow, type Positions } from './positions.js';
import { PACKED_ROW_COST, ValueRows } from './value-rows.js';

/** Nanoseconds that a pass over the index spends on each value, besides its rows. */
const VALUE_COST = 8;

export function openBitmapIndex(context: ThreadContext, ref: FileRef, type: SqlType): BitmapIndex {
  return openSealed(context, ref, BITMAP_FORMAT, (file: SealedFile<BitmapFooter>) => new BitmapIndex(file, type));
}

/** One column's bitmap index in one segment. It knows nothing of deleted rows, and reads each piece on first use. */
export class BitmapIndex implements CutSource {
  readonly rows: number;
  readonly type: SqlType;
  /** Of non-NULL values. It is also the position of NULL. */
  readonly distinctCount: number;
  readonly nullCount: number;
  readonly end: number;
  readonly bitmapWeight: number;
  readonly boundaries: readonly Boundary[];
  readonly dictionary: Dictionary;
  readonly packed: PackedRows;
  readonly liveCache: LiveCache;
  private readonly file: SealedFile<BitmapFooter>;
  /** By id: those of the frequent values, then the cumulative ones. */
  private readonly stored: readonly StoredBitmap[];
  private readonly slots: readonly Slot<Bitset>[];
  /** By id, 1 once a bitmap has been borrowed. */
  private readonly borrowed: Uint8Array;
  private readonly frequentPositions: Int32Array;
  /** The rows of the frequent values before each, and last of all the total. */
  private readonly frequentRows: Int32Array;

  constructor(file: SealedFile<BitmapFooter>, type: SqlType) {
    const { rows, nullCount, dictionary, frequent, cumulative, packed } = file.footer;
    this.file = file;
    this.rows = rows;
    this.type = type;
    this.distinctCount = dictionary.distinctCount;
    this.nullCount = nullCount;
    this.end = dictionary.distinctCount + 1;
    this.bitmapWeight = bitmapWeight(rows);
    this.stored = [...frequent, ...cumulative];
    this.slots = this.stored.map(() => new Slot());
    this.borrowed = new Uint8Array(this.stored.length);
    this.frequentPositions = Int32Array.from(frequent, ({ position }) => position);
    this.frequentRows = new Int32Array(frequent.length + 1);
    for (const [i, bitmap] of frequent.entries()) this.frequentRows[i + 1] = this.frequentRows[i] + bitmap.rows;
    this.dictionary = new Dictionary(file, dictionary);
    this.packed = new PackedRows(file, packed, rows - this.frequentRows[frequent.length], rows);
    this.liveCache = new LiveCache(this, file);
    this.boundaries = [
      this.boundary(0, 0, 'none'),
      ...cumulative.map((bitmap, i) => this.boundary(bitmap.position, bitmap.rows, frequent.length + i)),
      this.boundary(this.end, rows, 'all'),
    ];
  }

  positionsOf(set: ValueSet, nulls: boolean): Positions {
    const positions = this.dictionary.positionsOf(set);
    if (nulls && this.nullCount > 0) appendSpan(positions, this.distinctCount, this.end);
    return positions;
  }

  rowsAt(positions: Positions): ValueRows {
    return new ValueRows(this, positions);
  }

  valuesAt(positions: Positions): Vector {
    const parts: Vector[] = [];
    for (let i = 0; i < positions.length; i += 2) {
      this.dictionary.appendValues(positions[i], Math.min(positions[i + 1], this.distinctCount), parts);
    }
    if (positions.at(-1) === this.end) parts.push(constantVector(null, this.type, 1));
    return concatVectors(parts, this.type);
  }

  /** The running count: how many rows have a value at an earlier position. */
  rowsBefore(position: number): number {
    if (position < this.distinctCount) return position === 0 ? 0 : this.dictionary.rowsBefore(position);
    return position === this.end ? this.rows : this.rows - this.nullCount;
  }

  /** `rowsBefore` for every position and for the end, counting only the rows in `bits`. */
  runningCountsAmong(bits: Bitset): Int32Array {
    const running = new Int32Array(this.end + 1);
    for (let position = 0, frequent = 0, packed = 0; position < this.end; position++) {
      let count: number;
      if (frequent < this.frequentPositions.length && this.frequentPositions[frequent] === position) {
        count = bits.countShared(this.bitmap(frequent++));
      } else {
        const packedEnd = this.rowsBefore(position + 1) - this.frequentRows[frequent];
        count = this.packed.countAmong(packed, packedEnd, bits);
        packed = packedEnd;
      }
      running[position + 1] = running[position] + count;
    }
    return running;
  }

  /** Nanoseconds for `runningCountsAmong`. */
  fullPassCost(): number {
    const sweeps = this.frequentPositions.length * pagesFor(this.rows) * SWEEP_PAGE_COST;
    return sweeps + this.packed.length * PACKED_ROW_COST + this.distinctCount * VALUE_COST;
  }

  cutAt(position: number): Cut {
    return this.cut(position, this.rowsBefore(position));
  }

  bitmap(id: number): Bitset {
    return this.slots[id].get() ?? this.loadBitmap(id);
  }

  /** As `bitmap`, but the caller must release it. It is cached only at its second use, which most never get. */
  borrowBitmap(id: number): Bitset {
    if (this.borrowed[id] === 1) return this.bitmap(id);
    this.borrowed[id] = 1;
    return this.slots[id].get() ?? this.expand(id, takeEmptyBitset(pagesFor(this.rows)));
  }

  private cut(position: number, rowsBefore: number): Cut {
    const frequent = countBelow(this.frequentPositions, position);
    const packed = rowsBefore - this.frequentRows[frequent];
    return { frequent, packed, weight: frequent * this.bitmapWeight + packed };
  }

  private boundary(position: number, count: number, rowsBefore: Boundary['rowsBefore']): Boundary {
    const { frequent, packed, weight } = this.cut(position, count);
    return { frequent, packed, weight, rowsBefore };
  }

  private loadBitmap(id: number): Bitset {
    const bits = this.expand(id, new Bitset(pagesFor(this.rows), 'cached'));
    return this.file.keep(this.slots[id], bits, bits.words.buffer.byteLength);
  }

  /** Fills and returns `bits`, which is empty. */
  private expand(id: number, bits: Bitset): Bitset {
    const [offset, length] = this.stored[id].extent;
    try {
      withScratch<Uint8Array, void>(Uint8Array, length, (bytes) =>
        expandBitmap(this.file.readInto(bytes.subarray(0, length), offset), bits.words),
      );
    } catch (error) {
      throw error instanceof RangeError ? corrupt(this.file.path, 'it holds a malformed bitmap') : error;
    }
    return bits;
  }
}
