import type { SqlType } from '../../core/values/types.js';
import type { ValueRange } from '../../core/values/value-set.js';
import type { Value } from '../../core/values/values.js';
import type { Expr } from './expr.js';

/** Equal exactly for expressions that are the same tree. */
export function exprKey(expr: Expr): string {
  if (expr.kind === 'column') return `#${expr.id}`;
  return `${expr.kind} ${detailOf(expr)}${typeKey(expr.type)}(${(expr.args as readonly Expr[]).map(exprKey)})`;
}

export function sameExpression(a: Expr, b: Expr): boolean {
  return a.kind === b.kind && exprKey(a) === exprKey(b);
}

/** What a node holds besides its type and its operands. */
function detailOf(expr: Exclude<Expr, { kind: 'column' }>): string | boolean {
  switch (expr.kind) {
    case 'constant':
      return valueKey(expr.value);
    case 'compare':
    case 'arithmetic':
      return expr.operator;
    case 'within':
      return expr.set.map(rangeKey).join('');
    case 'like':
      return expr.ignoreCase;
    case 'call':
      return expr.name;
    case 'and':
    case 'or':
    case 'not':
    case 'isNull':
    case 'cast':
    case 'case':
    case 'coalesce':
      return '';
  }
}

function typeKey(type: SqlType): string {
  return type.kind === 'text' || type.kind === 'decimal' || type.kind === 'array'
    ? JSON.stringify(type)
    : `:${type.kind}`;
}

function rangeKey({ low, lowIncluded, high, highIncluded }: ValueRange): string {
  return `${lowIncluded ? '[' : '('}${valueKey(low)},${valueKey(high)}${highIncluded ? ']' : ')'}`;
}

function valueKey(value: Value): string {
  if (typeof value === 'string') return JSON.stringify(value);
  return Object.is(value, -0) ? '-0' : `${value}`;
}
