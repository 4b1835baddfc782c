import { valueAt } from '../../../core/vectors/vector.js';
import { comparison } from '../../bind/scalar/comparisons.js';
import { isLosslessCast } from '../../expr/exact-casts.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { constant, mapArgs } from '../../expr/trees.js';
import type { OpenPipeline } from '../pipeline/open-pipeline.js';
import type { JoinTable } from './join-table.js';

/** Joins a table of one row, such as a scalar subquery's, by putting its values in place of its columns. */
export function joinSingleRow(
  pipeline: OpenPipeline,
  table: JoinTable,
  columns: readonly ColumnExpr[],
  conditions: readonly Expr[],
): void {
  for (const [i, { id, type }] of columns.entries())
    pipeline.alias(id, constant(valueAt(table.columns[i], 0, type), type));
  if (conditions.length > 0)
    pipeline.add({ kind: 'filter', filters: conditions.map((condition) => rebind(pipeline.resolve(condition))) });
}

/** A comparison with what is now a constant can be made in the other side's type, which may avoid wide integers. */
function rebind(expr: Expr): Expr {
  if (expr.kind !== 'compare' || !expr.args.some(({ kind }) => kind === 'constant')) return mapArgs(expr, rebind);
  const [left, right] = expr.args.map((arg) => (isLosslessCast(arg) ? arg.args[0] : arg));
  return comparison(left, expr.operator, right);
}
