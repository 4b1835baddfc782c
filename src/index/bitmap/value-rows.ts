import { copyArray } from '../../core/bytes.js';
import { type Bitset, pagesFor, takeBitset } from '../rows/bitset.js';
import { combine, type Formula, formulaOf, inputCost, negate } from '../rows/formula.js';
import type { LiveRows } from '../rows/live-rows.js';
import { type RowSet, sparseLimit } from '../rows/row-set.js';
import type { BitmapIndex } from './bitmap-index.js';
import { type Cover, cheapestCover } from './cover.js';
import type { Positions } from './positions.js';

/** Nanoseconds to set or test the bit of one packed row, and to find a stretch of them. */
export const PACKED_ROW_COST = 1.1;
const STRETCH_COST = 30;

/** The rows that have the values at some positions of one index. Counting them reads no bitmap. */
export class ValueRows implements RowSet {
  readonly index: BitmapIndex;
  readonly positions: Positions;
  readonly segmentRows: number;
  private readonly size: number;
  private chosen: Cover | null = null;

  constructor(index: BitmapIndex, positions: Positions) {
    this.index = index;
    this.positions = positions;
    this.segmentRows = index.rows;
    let size = 0;
    for (let i = 0; i < positions.length; i += 2)
      size += index.rowsBefore(positions[i + 1]) - index.rowsBefore(positions[i]);
    this.size = size;
  }

  get listSize(): number {
    return this.size <= sparseLimit(this.segmentRows) && this.isPlainList(this.cover()) ? this.size : Infinity;
  }

  cost(candidates: number): number {
    const { bitmaps, packedRows, stretches } = this.cover();
    const flipping = packedRows * PACKED_ROW_COST + (stretches.length / 2) * STRETCH_COST;
    return flipping + Math.max(1, bitmaps.length) * inputCost(candidates, this.segmentRows);
  }

  count(live?: LiveRows): number {
    if (!live || this.size === 0) return this.size;
    return this.index.liveCache.count(live, this.positions, () => live.restrict(this).count());
  }

  formula(): Formula {
    const { bitmaps, packedRows, negated } = this.cover();
    const inputs = bitmaps.map((id) => this.index.borrowBitmap(id));
    if (packedRows > 0 || inputs.length === 0) inputs.push(this.withPackedRows(inputs.pop()));
    const rows = inputs.length === 1 ? formulaOf(inputs[0]) : combine('^', inputs, formulaOf, this.segmentRows);
    return negated ? negate(rows) : rows;
  }

  liveFormula(live: LiveRows): Formula | undefined {
    const { bitmaps, packedRows, negated } = this.cover();
    if (bitmaps.length !== 1 || packedRows > 0 || negated) return undefined;
    const bits = this.index.liveCache.bitmapIfWorthwhile(live, bitmaps[0]);
    return bits && formulaOf(bits);
  }

  list(out: Int32Array, at: number): number {
    const { stretches } = this.cover();
    let end = at;
    for (let i = 0; i < stretches.length; i += 2)
      end = this.index.packed.copy(stretches[i], stretches[i + 1], out, end);
    return end;
  }

  private cover(): Cover {
    this.chosen ??= cheapestCover(this.index, this.positions);
    return this.chosen;
  }

  /** Whether the cover's stretches are the rows themselves, with none to be taken away. */
  private isPlainList({ bitmaps, negated, packedRows }: Cover): boolean {
    return bitmaps.length === 0 && !negated && packedRows === this.size;
  }

  /** `base`, or an empty set, with the cover's packed rows toggled. A stored set is copied first. */
  private withPackedRows(base: Bitset | undefined): Bitset {
    const bits = base?.scratch ? base : takeBitset(pagesFor(this.segmentRows));
    if (!base) bits.words.fill(0);
    else if (base !== bits) copyArray(base.words, bits.words);
    const { stretches } = this.cover();
    for (let i = 0; i < stretches.length; i += 2) this.index.packed.flip(stretches[i], stretches[i + 1], bits);
    return bits;
  }
}
