import type { SqlType } from '../../core/values/types.js';
import type { Vector } from '../../core/vectors/vector.js';
import { concatVectors, constantVector } from '../../core/vectors/vector-ops.js';
import { bitmapCost, COUNT_VALUE, PACKED_ROW } from '../../segment/costs.js';
import type { SealedFile } from '../../segment/files/sealed-file.js';
import { MAX_WANTED_RUNS } from '../../segment/pool/kernels.js';
import { OPERATION, type Operation, spellOut } from '../../segment/rows/kernels.js';
import { allPages, pagesFor } from '../../segment/rows/pages.js';
import { RowSet } from '../../segment/rows/row-set.js';
import { PAGE_ROWS } from '../../segment/segment.js';
import type { Cut } from './cover.js';
import { IndexDictionary } from './dictionary.js';
import type { Keys } from './keys.js';
import { bitmapWeight, type ListsFooter, rowIdWidth, type StoredBitmap } from './layout.js';
import { appendCounted, type CountedPositions, countBelow, type Positions } from './positions.js';
import { combineBitmap, countPackedRows, MARK_ROWS } from './roaring-kernels.js';

/** From this many packed rows a page, most lines get one, so all are cleared first and no row needs a test. */
const MANY_ROWS_PER_PAGE = 64;

/** The pool's list of wanted runs has room for this many stretches' two ends. */
const STRETCH_ENDS_PER_CALL = 2 * MAX_WANTED_RUNS;

/**
 * An ordered dictionary and the rows of each of its values, in one segment: what bitmap indexes and term indexes share.
 * It knows nothing of deleted rows. `Rows` stands for the rows of some values.
 */
export abstract class RowLists<Footer extends ListsFooter = ListsFooter, Rows = { readonly positions: Positions }> {
  readonly file: SealedFile<Footer>;
  readonly rows: number;
  readonly type: SqlType;
  /** The number of distinct non-NULL values. It is also the position of NULL. */
  readonly distinctCount: number;
  readonly nullCount: number;
  /** One past the position of NULL. */
  readonly end: number;
  readonly bitmapWeight: number;
  readonly dictionary: IndexDictionary;
  private readonly frequentPositions: number[] = [];
  /** The rows of the frequent values before each, and last of all the total. */
  private readonly frequentRows = [0];
  /** The length of all the lists together, NULL's included. */
  private readonly pairs: number;

  constructor(file: SealedFile<Footer>, type: SqlType, pairs: number) {
    const { rows, nullCount, dictionary, frequent } = file.footer;
    this.file = file;
    this.rows = rows;
    this.type = type;
    this.pairs = pairs;
    this.distinctCount = dictionary.distinctCount;
    this.nullCount = nullCount;
    this.end = dictionary.distinctCount + 1;
    this.bitmapWeight = bitmapWeight(rows);
    this.dictionary = new IndexDictionary(file, dictionary, pairs - nullCount);
    for (let i = 0; i < frequent.length; i++) {
      this.frequentPositions.push(frequent[i].position);
      this.frequentRows.push(this.frequentRows[i] + frequent[i].rows);
    }
  }

  /** The keys must not be too long. */
  lookUp(keys: Keys): Rows {
    const found = this.dictionary.seek(keys);
    if (keys.nulls && this.nullCount > 0) {
      appendCounted(found, this.distinctCount, this.end, this.pairs - this.nullCount, this.pairs);
    }
    return this.rowsOfFound(found);
  }

  rowsAt(positions: Positions): Rows {
    return this.rowsOfFound({ positions: [...positions], rowsBefore: positions.map(this.rowCounter()) });
  }

  valuesAt(positions: Positions): Vector {
    const parts = [...this.dictionary.values(positions)];
    if (positions.at(-1) === this.end) parts.push(constantVector(null, this.type, 1));
    return concatVectors(parts, this.type);
  }

  /** Gives the running count: how many rows have a value at an earlier position. */
  rowCounter(): (position: number) => number {
    const inDictionary = this.dictionary.rowCounter();
    return (position) => {
      if (position < this.distinctCount) return position === 0 ? 0 : inDictionary(position);
      return position === this.end ? this.pairs : this.pairs - this.nullCount;
    };
  }

  /** As `rowCounter`, counting only the rows in a set, and only for the positions from `first` to `end`. */
  rowCounterAmong(rows: RowSet, first = 0, end = this.end): (position: number) => number {
    const { frequentPositions, frequentRows } = this;
    const running = new Int32Array(end - first + 1);
    const rowsBefore = this.rowCounter();
    const [to, from] = [end, first].map((position) => this.cutAt(position, rowsBefore(position)));
    this.file.machine.scratch.frame(() => {
      const packedBefore = this.packedCounter(rows, from.packed, to.packed);
      for (let position = first, frequent = from.frequent, ofFrequent = 0; position < end; position++) {
        if (frequentPositions[frequent] === position)
          ofFrequent += this.combine(OPERATION.count, rows, rows, frequent++);
        running[position - first + 1] = ofFrequent + packedBefore(rowsBefore(position + 1) - frequentRows[frequent]);
      }
    });
    return (position) => running[position - first];
  }

  /** Nanoseconds for `rowCounterAmong`. */
  passCost(first: number, end: number): number {
    const rowsBefore = this.rowCounter();
    const [from, to] = [first, end].map((position) => this.cutAt(position, rowsBefore(position)));
    const bitmaps = (to.frequent - from.frequent) * bitmapCost(this.rows, this.rows);
    return bitmaps + (to.packed - from.packed) * PACKED_ROW + (Math.min(end, this.distinctCount) - first) * COUNT_VALUE;
  }

  fullPassCost(): number {
    return this.passCost(0, this.end);
  }

  cutAt(position: number, rowsBefore: number): Cut {
    const frequent = countBelow(this.frequentPositions, position);
    const packed = rowsBefore - this.frequentRows[frequent];
    return { frequent, packed, weight: frequent * this.bitmapWeight + packed };
  }

  /** Combines a set with a bitmap, in the lines of `scope`. */
  combine(operation: Operation, rows: RowSet, scope: RowSet, id: number): number {
    const { extent } = this.bitmap(id);
    const kernel = this.file.select().use(combineBitmap);
    return kernel(operation, rows.address, scope.address, extent[0], extent[1], pagesFor(this.rows));
  }

  /** Sets or toggles `count` packed rows, given the start and end of each stretch, in the lines of `scope`. */
  markPacked(
    how: keyof typeof MARK_ROWS,
    rows: RowSet,
    scope: RowSet,
    stretches: readonly number[],
    count: number,
  ): void {
    const machine = this.file.select();
    const areMany = count > MANY_ROWS_PER_PAGE * pagesFor(this.rows);
    const kernel = machine.use(areMany ? MARK_ROWS[how].many : MARK_ROWS[how].few);
    const width = rowIdWidth(this.rows);
    const offset = this.file.footer.packed;
    machine.scratch.frame((scratch) => {
      const list = scratch.push(4 * Math.min(stretches.length, STRETCH_ENDS_PER_CALL));
      for (let first = 0; first < stretches.length; first += STRETCH_ENDS_PER_CALL) {
        const some = stretches.slice(first, first + STRETCH_ENDS_PER_CALL);
        machine.words.set(some, list / 4);
        kernel(width, offset, list, list + 4 * some.length, rows.address, scope.address);
      }
    });
  }

  protected abstract rowsOfFound(found: CountedPositions): Rows;

  /** Ids number the frequent values from 0. */
  protected bitmap(id: number): StoredBitmap {
    return this.file.footer.frequent[id];
  }

  /** Gives how many packed rows from `first` up to a place are in the set. Places ascend to `last`. It uses scratch. */
  private packedCounter(rows: RowSet, first: number, last: number): (place: number) => number {
    const { file } = this;
    const { machine } = file;
    if (first === last) return () => 0;
    const every = RowSet.ofPages(machine, allPages(this.rows), this.rows);
    machine.use(spellOut)(rows.address, every.address);
    every.release();
    const counts = machine.scratch.push(4 * PAGE_ROWS);
    let [start, end, beforeStart] = [first, first, 0];
    const before = (place: number): number =>
      beforeStart + (place > start ? machine.words[(counts >> 2) + place - start - 1] : 0);
    return (place) => {
      while (place > end) {
        [beforeStart, start, end] = [before(end), end, Math.min(end + PAGE_ROWS, last)];
        file.select().use(countPackedRows)(rowIdWidth(this.rows), file.footer.packed, start, end, rows.address, counts);
      }
      return before(place);
    };
  }
}
