import { BitloomError } from '../../core/errors.js';
import type { Vector } from '../../core/vectors/vector.js';
import { allocateNew, firstRows } from '../../core/vectors/vector-ops.js';
import type { ColumnId, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { frameOf } from './frame.js';
import { layoutOfVector } from './layout.js';
import { Projector } from './projector.js';
import { RowFilter } from './row-filter.js';
import { LayoutScope } from './scope.js';

// The compiler for callers outside a pipeline: tests of a dictionary, estimates from a sample.

type Columns = ReadonlyMap<ColumnId, Vector>;

function scopeOf(expr: Expr, columns: Columns): LayoutScope {
  const scope = new LayoutScope();
  for (const [id, { type }] of columnsIn([expr])) scope.define(id, layoutOfVector(columns.get(id) as Vector, type));
  return scope;
}

export function evaluate(expr: Expr, columns: Columns, length: number): Vector {
  return new Projector(scopeOf(expr, columns), expr).apply(frameOf(columns, length), allocateNew);
}

/** The rows, ascending, for which `filter` is true. */
export function matchingRows(filter: Expr, columns: Columns, length: number): Int32Array {
  const { count, parts } = RowFilter.of(scopeOf(filter, columns), filter).apply(frameOf(columns, length), allocateNew);
  return parts[0].rows?.subarray(0, count) ?? firstRows(count);
}

/** Null if the test that `run` makes fails on some value. */
export function unlessFailing<T>(run: () => T): T | null {
  try {
    return run();
  } catch (error) {
    if (error instanceof BitloomError && error.code !== 'corrupt' && error.code !== 'io') return null;
    throw error;
  }
}
