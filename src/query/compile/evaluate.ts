import type { Value } from '../../core/values.js';
import { type Vector, valueAt } from '../../core/vector.js';
import { allocateNew, firstRows } from '../../core/vector-ops.js';
import type { ColumnId, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { frameOf } from './frame.js';
import { layoutOfVector } from './layout.js';
import { Projector, RowFilter } from './row-kernels.js';
import { Scope } from './scope.js';

// The compiler for callers outside a pipeline: constant folding, tests of a dictionary, estimates from a sample.

type Columns = ReadonlyMap<ColumnId, Vector>;

const NO_COLUMNS: Columns = new Map();

function scopeOf(expr: Expr, columns: Columns): Scope {
  const scope = new Scope();
  for (const [id, { type }] of columnsIn([expr])) scope.define(id, layoutOfVector(columns.get(id) as Vector, type));
  return scope;
}

export function evaluate(expr: Expr, columns: Columns, length: number): Vector {
  return new Projector(scopeOf(expr, columns), expr).apply(frameOf(columns, length), allocateNew);
}

/** For an expression that reads no column. */
export function evaluateConstant(expr: Expr): Value {
  return expr.kind === 'constant' ? expr.value : valueAt(evaluate(expr, NO_COLUMNS, 1), 0, expr.type);
}

/** The rows, ascending, for which `filter` is true. */
export function matchingRows(filter: Expr, columns: Columns, length: number): Int32Array {
  const { count, parts } = RowFilter.of(scopeOf(filter, columns), filter).apply(frameOf(columns, length), allocateNew);
  return parts[0].rows?.subarray(0, count) ?? firstRows(count);
}
