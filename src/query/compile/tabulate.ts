import { BitloomError } from '../../core/errors.js';
import { withDictionary } from '../../core/rank.js';
import type { Vector } from '../../core/vector.js';
import { allocateNew } from '../../core/vector-ops.js';
import { isVolatile } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { columnsIn } from '../expr/trees.js';
import { frameOf } from './frame.js';
import { type Layout, layoutOfVector, spanOf } from './layout.js';
import { Projector } from './projector.js';
import { Scope, type Tabulation } from './scope.js';

/** About 180 years of dates. Larger tables take too long to fill and fall out of the cache. */
const MAX_DOMAIN = 1 << 16;

/** A table is outside the memory limit, so long results are computed for each row instead. */
const MAX_TABLE_BYTES = 16 << 20;

/** Tabulating must save at least this factor in evaluations. */
const MIN_ROWS_PER_VALUE = 4;

/**
 * A scope for a pipeline of about `rows` rows. A costly function of one column with few possible values is
 * evaluated once per value, which also gives its exact bounds and, for text, a dictionary to group by.
 */
export function tabulatingScope(rows: number): Scope {
  const maxDomain = Math.min(MAX_DOMAIN, rows / MIN_ROWS_PER_VALUE);
  return new Scope((expr, scope) => {
    if (!isCostly(expr)) return undefined;
    const [column, ...others] = columnsIn([expr]).values();
    if (column === undefined || others.length > 0 || spanOf(scope.layoutOf(column)) > maxDomain || isVolatile(expr))
      return undefined;
    return tabulate(expr, column, scope.layoutOf(column));
  });
}

function isCostly(expr: Expr): boolean {
  if (expr.kind === 'call') return true;
  if (expr.kind === 'cast' && expr.args[0].type.kind === 'text') return true;
  if (expr.type.kind === 'text') return expr.args.length > 0;
  return (expr.args as readonly Expr[]).some(isCostly);
}

function tabulate(expr: Expr, column: ColumnExpr, layout: Layout): Tabulation | undefined {
  const domain = domainOf(layout);
  const scope = new Scope();
  scope.define(column.id, layout);
  let results: Vector;
  let bytes = 0;
  const charge = (more: number): void => {
    bytes += more;
    if (bytes > MAX_TABLE_BYTES) throw new BitloomError('limit', 'the results are too large to keep');
  };
  try {
    const frame = frameOf(new Map([[column.id, domain]]), domain.length);
    results = new Projector(scope, expr).apply(frame, allocateNew, charge);
  } catch (error) {
    // The value that failed may never reach the expression, so leave it to the rows that do.
    if (error instanceof BitloomError) return undefined;
    throw error;
  }
  if (expr.type.kind === 'text') results = withDictionary(results);
  return { key: column, results, layout: layoutOfVector(results, expr.type) };
}

/** Every value that the layout allows, in order, then NULL if it allows that. */
function domainOf(layout: Layout): Vector {
  const { min, dictionary, nullable } = layout;
  const values = spanOf(layout);
  const length = values + (nullable ? 1 : 0);
  const nulls = nullable ? new Uint8Array(length).fill(1, values) : null;
  if (dictionary)
    return { kind: 'dictionary', length, nulls, dictionary, codes: new Int32Array(length).map((_, i) => i % values) };
  return { kind: 'number', length, nulls, values: new Float64Array(length).map((_, i) => min + (i % values)) };
}
