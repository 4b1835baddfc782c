import type { BitmapIndex } from '../../../index/bitmap/bitmap-index.js';
import { type Positions, pickPositions } from '../../../index/bitmap/positions.js';
import { matchingRows, unlessFailing } from '../../compile/evaluate.js';
import type { ColumnId, Expr } from '../../expr/expr.js';
import { tellsZerosApart } from '../../expr/signed-zeros.js';

/**
 * The dictionary `positions` whose values pass a test of the indexed column. Null if the test throws for some value:
 * that value's rows may be deleted or filtered out, so only a scan can tell whether the query should fail. Null too if
 * the test tells 0 from -0, which the index holds as one value.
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
