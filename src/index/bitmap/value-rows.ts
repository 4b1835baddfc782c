import { OPERATION } from '../../segment/rows/kernels.js';
import type { RowSet } from '../../segment/rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';
import { type Cover, cheapestCover } from './cover.js';
import { type CountedPositions, countPositions, type Positions } from './positions.js';

/** The rows that have the values at some positions of one index. Counting them reads no bitmap. */
export class ValueRows {
  readonly index: BitmapIndex;
  readonly positions: Positions;
  /** Deleted ones included. */
  readonly count: number;
  private readonly rowsBefore: readonly number[];
  private chosen: Cover | null = null;

  constructor(index: BitmapIndex, { positions, rowsBefore }: CountedPositions) {
    this.index = index;
    this.positions = positions;
    this.rowsBefore = rowsBefore;
    this.count = countPositions(rowsBefore);
  }

  /** About how many nanoseconds `narrow` takes for that many rows. */
  cost(candidates: number): number {
    return this.cover().cost(candidates, this.index.rows);
  }

  /** Keeps only these rows in the set. */
  narrow(rows: RowSet): void {
    const { index } = this;
    const { bitmaps, stretches, packedRows, negated } = this.cover();
    const operation = negated ? OPERATION.andNot : OPERATION.and;
    if (bitmaps.length === 1 && packedRows === 0) index.combine(operation, rows, rows, bitmaps[0]);
    else {
      rows.combineWith(operation, 0, (own) => {
        for (const id of bitmaps) index.combine(OPERATION.xor, own, rows, id);
        if (packedRows > 0) index.markPacked('xor', own, rows, stretches, packedRows);
      });
    }
  }

  /** How many of these rows are in the set, which may be changed. */
  countAmong(rows: RowSet): number {
    const id = this.onlyBitmap();
    if (id !== undefined) return this.index.combine(OPERATION.count, rows, rows, id);
    this.narrow(rows);
    return rows.count();
  }

  /** Adds these rows to a set, in the lines of `scope`. Returns false, and adds none, unless they are one bitmap. */
  addTo(rows: RowSet, scope: RowSet): boolean {
    const id = this.onlyBitmap();
    if (id !== undefined) this.index.combine(OPERATION.or, rows, scope, id);
    return id !== undefined;
  }

  private onlyBitmap(): number | undefined {
    const { bitmaps, packedRows, negated } = this.cover();
    return bitmaps.length === 1 && packedRows === 0 && !negated ? bitmaps[0] : undefined;
  }

  private cover(): Cover {
    const { index, positions, rowsBefore } = this;
    this.chosen ??= cheapestCover(
      index,
      positions.map((position, i) => index.cutAt(position, rowsBefore[i])),
    );
    return this.chosen;
  }
}
