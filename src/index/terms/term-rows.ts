import { OPERATION } from '../../segment/rows/kernels.js';
import type { RowSet } from '../../segment/rows/row-set.js';
import { Cover } from '../bitmap/cover.js';
import { type CountedPositions, countPositions, type Positions } from '../bitmap/positions.js';
import type { TermIndex } from './term-index.js';

/** The rows that have any of the terms at some positions of one index. Deleted ones are included. */
export class TermRows {
  readonly index: TermIndex;
  readonly positions: Positions;
  /** The sum of each term's rows. It is the number of rows if none has two of the terms, and else more. */
  readonly pairs: number;
  /** The terms' own bitmaps and packed rows. They may overlap, so they are joined by OR and never by XOR. */
  private readonly pieces = new Cover();

  constructor(index: TermIndex, { positions, rowsBefore }: CountedPositions) {
    this.index = index;
    this.positions = positions;
    this.pairs = countPositions(rowsBefore);
    for (let i = 0; i < positions.length; i += 2)
      this.pieces.addBetween(
        index.cutAt(positions[i], rowsBefore[i]),
        index.cutAt(positions[i + 1], rowsBefore[i + 1]),
      );
  }

  /** About how many nanoseconds any of the methods below takes for that many rows. */
  cost(candidates: number): number {
    return this.pieces.cost(candidates, this.index.rows);
  }

  /** Adds these rows to a set, in the lines of `scope`. Other lines that the set has may get theirs too. */
  addTo(rows: RowSet, scope: RowSet): void {
    const { bitmaps, stretches, packedRows } = this.pieces;
    for (const id of bitmaps) this.index.combine(OPERATION.or, rows, scope, id);
    if (packedRows > 0) this.index.markPacked('or', rows, scope, stretches, packedRows);
  }

  /** Keeps only these rows in the set. */
  narrow(rows: RowSet): void {
    const { bitmaps, packedRows } = this.pieces;
    if (bitmaps.length === 1 && packedRows === 0) this.index.combine(OPERATION.and, rows, rows, bitmaps[0]);
    else rows.combineWith(OPERATION.and, 0, (own) => this.addTo(own, rows));
  }
}
