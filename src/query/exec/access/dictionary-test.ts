import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { type Positions, pickPositions } from '../../../index/bitmap/positions.js';
import { matchingRows, unlessFailing } from '../../compile/evaluate.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';

/**
 * Those of `positions` whose values pass a test of the indexed column. Null if the test fails on some value:
 * its rows may be deleted or ruled out by another filter, so only a scan can tell whether that is the query's error.
 * Null too if the test would split the rows that the index holds under zero.
 */
export function testDictionary(
  test: Expr,
  column: ColumnId,
  index: BitmapIndex,
  positions: Positions,
): Positions | null {
  const values = index.valuesAt(positions);
  if (values.kind === 'number' && values.values.includes(0) && tellsZerosApart(test)) return null;
  return unlessFailing(() => pickPositions(positions, matchingRows(test, new Map([[column, values]]), values.length)));
}
