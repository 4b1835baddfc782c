// Floats have two zeros, which are equal, so an index holds them as one value. A few expressions can still tell them
// apart, such as a cast to text or atan2. Those must be given the column's own rows.

import { BitloomError } from '../../core/errors.js';
import { isFloat } from '../../core/types.js';
import { compareScalars } from '../../core/values.js';
import { type Vector, valuesOf } from '../../core/vector.js';
import type { Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { evaluate } from './evaluate.js';

const ZEROS: Vector = { kind: 'number', length: 2, nulls: null, values: Float64Array.of(0, -0) };

/** Whether an expression of at most one column may give unequal results for 0 and -0. */
export function tellsZerosApart(expr: Expr): boolean {
  const [column] = columnsIn([expr]).values();
  if (!column || !isFloat(column.type) || expr.kind === 'column') return false;
  try {
    const [a, b] = valuesOf(evaluate(expr, new Map([[column.id, ZEROS]]), ZEROS.length), expr.type);
    return a === null || b === null ? a !== b : compareScalars(a, b) !== 0;
  } catch (error) {
    if (error instanceof BitloomError) return true;
    throw error;
  }
}
