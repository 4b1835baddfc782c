import type { ThreadContext } from '../../core/tasks.js';
import type { SqlType } from '../../core/types.js';
import type { Vector } from '../../core/vector.js';
import { concatVectors, constantVector } from '../../core/vector-ops.js';
import { bitmapCost, COUNT_VALUE, PACKED_ROW } from '../../segment/costs.js';
import { openSealed } from '../../segment/open-files.js';
import { MAX_WANTED_RUNS } from '../../segment/pool/kernels.js';
import { OPERATION, type Operation, spellOut } from '../../segment/rows/kernels.js';
import { allPages, pagesFor } from '../../segment/rows/pages.js';
import { RowSet } from '../../segment/rows/row-set.js';
import type { SealedFile } from '../../segment/sealed-file.js';
import { type FileRef, PAGE_ROWS } from '../../segment/segment.js';
import type { Boundary, Cut, CutSource } from './cover.js';
import { Dictionary } from './dictionary.js';
import type { Keys } from './keys.js';
import { BITMAP_FORMAT, type BitmapFooter, bitmapWeight, rowIdWidth } from './layout.js';
import { appendCounted, countBelow, type Positions } from './positions.js';
import { combineBitmap, countPackedRows, flipFewRows, flipManyRows } from './roaring-kernels.js';
import { ValueRows } from './value-rows.js';

/** From this many packed rows a page, most lines get one, so all are cleared first and no row needs a test. */
const MANY_ROWS_PER_PAGE = 64;

/** The pool's list of wanted runs has room for this many stretches' two ends. */
const STRETCH_ENDS_PER_CALL = 2 * MAX_WANTED_RUNS;

export function openBitmapIndex(context: ThreadContext, ref: FileRef, type: SqlType): BitmapIndex {
  return openSealed(context, ref, BITMAP_FORMAT, (file: SealedFile<BitmapFooter>) => new BitmapIndex(file, type));
}

/** One column's bitmap index in one segment. It knows nothing of deleted rows. */
export class BitmapIndex implements CutSource {
  readonly file: SealedFile<BitmapFooter>;
  readonly rows: number;
  readonly type: SqlType;
  /** Of non-NULL values. It is also the position of NULL. */
  readonly distinctCount: number;
  readonly nullCount: number;
  /** One past the position of NULL. */
  readonly end: number;
  readonly bitmapWeight: number;
  readonly dictionary: Dictionary;
  private readonly frequentPositions: number[] = [];
  /** The rows of the frequent values before each, and last of all the total. */
  private readonly frequentRows = [0];
  private knownBoundaries: readonly Boundary[] | undefined;

  constructor(file: SealedFile<BitmapFooter>, type: SqlType) {
    const { rows, nullCount, dictionary, frequent } = file.footer;
    this.file = file;
    this.rows = rows;
    this.type = type;
    this.distinctCount = dictionary.distinctCount;
    this.nullCount = nullCount;
    this.end = dictionary.distinctCount + 1;
    this.bitmapWeight = bitmapWeight(rows);
    this.dictionary = new Dictionary(file, dictionary, rows - nullCount);
    for (let i = 0; i < frequent.length; i++) {
      this.frequentPositions.push(frequent[i].position);
      this.frequentRows.push(this.frequentRows[i] + frequent[i].rows);
    }
  }

  get boundaries(): readonly Boundary[] {
    const { frequent, cumulative } = this.file.footer;
    this.knownBoundaries ??= [
      this.boundary(0, 0, 'none'),
      ...cumulative.map((bitmap, i) => this.boundary(bitmap.position, bitmap.rows, frequent.length + i)),
      this.boundary(this.end, this.rows, 'all'),
    ];
    return this.knownBoundaries;
  }

  /** The keys must not be too long. */
  lookUp(keys: Keys): ValueRows {
    const found = this.dictionary.seek(keys);
    if (keys.nulls && this.nullCount > 0) {
      appendCounted(found, this.distinctCount, this.end, this.rows - this.nullCount, this.rows);
    }
    return new ValueRows(this, found);
  }

  rowsAt(positions: Positions): ValueRows {
    return new ValueRows(this, { positions: [...positions], rowsBefore: positions.map(this.rowCounter()) });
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
      return position === this.end ? this.rows : this.rows - this.nullCount;
    };
  }

  /** As `rowCounter`, counting only the rows in a set. */
  rowCounterAmong(rows: RowSet): (position: number) => number {
    const { frequentPositions, frequentRows } = this;
    const running = new Int32Array(this.end + 1);
    const rowsBefore = this.rowCounter();
    this.file.machine.scratch.frame(() => {
      const packedBefore = this.packedCounter(rows);
      for (let position = 0, frequent = 0, ofFrequent = 0; position < this.end; position++) {
        if (frequentPositions[frequent] === position)
          ofFrequent += this.combine(OPERATION.count, rows, rows, frequent++);
        running[position + 1] = ofFrequent + packedBefore(rowsBefore(position + 1) - frequentRows[frequent]);
      }
    });
    return (position) => running[position];
  }

  /** Nanoseconds for `rowCounterAmong`. */
  fullPassCost(): number {
    const bitmaps = this.frequentPositions.length * bitmapCost(this.rows, this.rows);
    return bitmaps + this.packedLength * PACKED_ROW + this.distinctCount * COUNT_VALUE;
  }

  cutAt(position: number, rowsBefore: number): Cut {
    const frequent = countBelow(this.frequentPositions, position);
    const packed = rowsBefore - this.frequentRows[frequent];
    return { frequent, packed, weight: frequent * this.bitmapWeight + packed };
  }

  /** Combines a set with a bitmap, in the lines of `scope`. Ids number the frequent values and then the range layer. */
  combine(operation: Operation, rows: RowSet, scope: RowSet, id: number): number {
    const { frequent, cumulative } = this.file.footer;
    const { extent } = id < frequent.length ? frequent[id] : cumulative[id - frequent.length];
    const kernel = this.file.select().use(combineBitmap);
    return kernel(operation, rows.address, scope.address, extent[0], extent[1], pagesFor(this.rows));
  }

  /** Toggles `count` packed rows, given the start and end of each stretch, in the lines of `scope`. */
  flip(rows: RowSet, scope: RowSet, stretches: readonly number[], count: number): void {
    const machine = this.file.select();
    const areMany = count > MANY_ROWS_PER_PAGE * pagesFor(this.rows);
    if (areMany) rows.takeInLinesOf(scope);
    const kernel = machine.use(areMany ? flipManyRows : flipFewRows);
    const [width, offset] = [rowIdWidth(this.rows), this.file.footer.packed];
    machine.scratch.frame((scratch) => {
      const list = scratch.push(4 * Math.min(stretches.length, STRETCH_ENDS_PER_CALL));
      for (let first = 0; first < stretches.length; first += STRETCH_ENDS_PER_CALL) {
        const some = stretches.slice(first, first + STRETCH_ENDS_PER_CALL);
        machine.words.set(some, list / 4);
        kernel(width, offset, list, list + 4 * some.length, rows.address, scope.address);
      }
    });
  }

  private get packedLength(): number {
    return this.rows - this.frequentRows[this.frequentPositions.length];
  }

  /** Gives how many packed rows before a place are in the set. Places must ascend. It uses the scratch stack. */
  private packedCounter(rows: RowSet): (place: number) => number {
    const { file, packedLength } = this;
    const { machine } = file;
    if (packedLength === 0) return () => 0;
    const every = RowSet.ofPages(machine, allPages(this.rows), this.rows);
    machine.use(spellOut)(rows.address, every.address);
    every.release();
    const counts = machine.scratch.push(4 * PAGE_ROWS);
    let [start, end, beforeStart] = [0, 0, 0];
    const before = (place: number): number =>
      beforeStart + (place > start ? machine.words[(counts >> 2) + place - start - 1] : 0);
    return (place) => {
      while (place > end) {
        [beforeStart, start, end] = [before(end), end, Math.min(end + PAGE_ROWS, packedLength)];
        file.select().use(countPackedRows)(rowIdWidth(this.rows), file.footer.packed, start, end, rows.address, counts);
      }
      return before(place);
    };
  }

  private boundary(position: number, count: number, rowsBefore: Boundary['rowsBefore']): Boundary {
    const { frequent, packed, weight } = this.cutAt(position, count);
    return { frequent, packed, weight, rowsBefore };
  }
}
