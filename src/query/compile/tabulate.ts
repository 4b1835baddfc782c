import { BitloomError } from '../../core/errors.js';
import { withDictionary } from '../../core/sorting/rank.js';
import { isTemporal } from '../../core/values/cast.js';
import { DATE, INT, isString } from '../../core/values/types.js';
import type { Value } from '../../core/values/values.js';
import type { Vector } from '../../core/vectors/vector.js';
import { vectorOf } from '../../core/vectors/vector-builder.js';
import { allocateNew } from '../../core/vectors/vector-ops.js';
import { isVolatile } from '../expr/effects.js';
import type { ColumnExpr, Expr } from '../expr/expr.js';
import { castTo, column, columnsIn, constant, isCostly, mapArgs } from '../expr/trees.js';
import { scalarFunction } from '../functions/catalogue.js';
import { inlinedCall } from './expressions/write-call.js';
import { canWriteCast } from './expressions/write-cast.js';
import { frameOf } from './frame.js';
import { isWide, type Layout, layoutOfVector, spanOf } from './layout.js';
import { Projector } from './projector.js';
import { LayoutScope, type Tabulation } from './scope.js';

/** About 180 years of dates. Larger tables take too long to fill and fall out of the cache. */
const MAX_DOMAIN = 1 << 16;
/** Taking a wide integer apart costs more than a miss of the nearest cache. */
const MAX_WIDE_DOMAIN = 1 << 18;

/** A table is outside the memory limit, so long results are computed for each row instead. */
const MAX_TABLE_BYTES = 16 << 20;

/** Tabulating must save at least this factor in evaluations. */
const MIN_ROWS_PER_VALUE = 4;

/**
 * A scope for a pipeline of about `rows` rows. A costly function of one operand with few possible values is
 * evaluated once per value, which also gives its exact bounds and, for text, a dictionary to group by.
 */
export function tabulatingScope(rows: number): LayoutScope {
  const affordable = rows / MIN_ROWS_PER_VALUE;
  return new LayoutScope((expr, scope) => {
    const hasFewValues = (key: Expr): boolean => {
      const layout = scope.layoutOf(key);
      return spanOf(layout) <= Math.min(isWide(layout) ? MAX_WIDE_DOMAIN : MAX_DOMAIN, affordable);
    };
    const split = splitAtColumn(expr, hasFewValues) ?? splitAtOperand(expr, scope, hasFewValues);
    if (split) return isVolatile(expr) ? undefined : tabulate(split, scope.layoutOf(split.key));
    return expr.args.length <= affordable ? tabulateLabels(expr) : undefined;
  });
}

/** An expression as a function of one `key`, for which `parameter` stands in the `body`. */
interface Split {
  readonly key: Expr;
  readonly parameter: ColumnExpr;
  readonly body: Expr;
}

/** For an expression that reads one column, however often. */
function splitAtColumn(expr: Expr, hasFewValues: (key: Expr) => boolean): Split | undefined {
  const [key, ...others] = isCostly(expr) ? columnsIn([expr]).values() : [];
  return key && others.length === 0 && hasFewValues(key) ? { key, parameter: key, body: expr } : undefined;
}

/** For what a loop cannot evaluate, if only one operand varies. A timestamp whose time is ignored is keyed by its day. */
function splitAtOperand(expr: Expr, scope: LayoutScope, hasFewValues: (key: Expr) => boolean): Split | undefined {
  if (expr.kind !== 'call' && expr.kind !== 'cast') return undefined;
  const args: readonly Expr[] = expr.args;
  const [operand, ...others] = args.filter((arg) => arg.kind !== 'constant');
  if (!operand || others.length > 0) return undefined;
  if (expr.kind === 'call' ? inlinedCall(scope, expr) : canWriteCast(scope, expr)) return undefined;
  const constants = args.map((arg) => (arg.kind === 'constant' ? arg.value : undefined));
  const isDaily =
    expr.kind === 'call' && isTemporal(operand.type) && scalarFunction(expr.name)?.ignoresTime?.(constants);
  const key = isDaily ? castTo(DATE, operand) : operand;
  if (!hasFewValues(key)) return undefined;
  const parameter = column(0, 'key', key.type);
  return { key, parameter, body: mapArgs(expr, (arg) => (arg === operand ? castTo(operand.type, parameter) : arg)) };
}

/** For a CASE whose results are all constant text. Its key is the number of the branch that applies. */
function tabulateLabels(expr: Expr): Tabulation | undefined {
  if (expr.kind !== 'case' || !isString(expr.type)) return undefined;
  const labels: Value[] = [];
  const args: Expr[] = [];
  for (const [place, arg] of expr.args.entries()) {
    const isCondition = place % 2 === 0 && place < expr.args.length - 1;
    if (isCondition) args.push(arg);
    else if (arg.kind === 'constant') args.push(constant(labels.push(arg.value) - 1, INT));
    else return undefined;
  }
  const results = withDictionary(vectorOf(labels, expr.type));
  return { key: { kind: 'case', type: INT, args }, results, layout: layoutOfVector(results, expr.type) };
}

function tabulate({ key, parameter, body }: Split, layout: Layout): Tabulation | undefined {
  const domain = domainOf(layout);
  const scope = new LayoutScope();
  scope.define(parameter.id, layout);
  let results: Vector;
  let bytes = 0;
  const charge = (more: number): void => {
    bytes += more;
    if (bytes > MAX_TABLE_BYTES) throw new BitloomError('limit', 'the results are too large to keep');
  };
  try {
    const frame = frameOf(new Map([[parameter.id, domain]]), domain.length);
    results = new Projector(scope, body).apply(frame, allocateNew, charge);
  } catch (error) {
    // The value that failed may never reach the expression, so leave it to the rows that do.
    if (error instanceof BitloomError) return undefined;
    throw error;
  }
  if (isString(body.type)) results = withDictionary(results);
  return { key, results, layout: layoutOfVector(results, body.type) };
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
