import { decodePath } from '../../core/json/path.js';
import { formatValue } from '../../core/values/text-values.js';
import { isNumeric, type SqlType, TEXT, typeName } from '../../core/values/types.js';
import { complement, isPoint, type ValueRange } from '../../core/values/value-set.js';
import type { Value } from '../../core/values/values.js';
import type { CallExpr, Expr, WithinExpr } from './expr.js';

/** Longer lists are cut short. */
const MAX_LISTED = 10;

/** SQL-like text for plans and messages. It is not meant to be parsed. */
export function printExpr(expr: Expr): string {
  switch (expr.kind) {
    case 'column':
      return expr.name;
    case 'constant':
      return printValue(expr.value, expr.type);
    case 'compare':
    case 'arithmetic':
      return expr.args
        .map(printOperand)
        .join(expr.operator === 'not distinct' ? ' IS NOT DISTINCT FROM ' : ` ${expr.operator} `);
    case 'like':
      return expr.args.map(printOperand).join(expr.ignoreCase ? ' ILIKE ' : ' LIKE ');
    case 'within':
      return printWithin(expr);
    case 'and':
    case 'or':
      return expr.args.map(printOperand).join(` ${expr.kind.toUpperCase()} `);
    case 'not':
      if (expr.args[0].kind === 'isNull') return `${printOperand(expr.args[0].args[0])} IS NOT NULL`;
      return `NOT ${printOperand(expr.args[0])}`;
    case 'isNull':
      return `${printOperand(expr.args[0])} IS NULL`;
    case 'cast':
      return `${printOperand(expr.args[0])}::${typeName(expr.type)}`;
    case 'case': {
      const word = (i: number): string => (i === expr.args.length - 1 ? 'ELSE' : i % 2 === 0 ? 'WHEN' : 'THEN');
      return `CASE ${expr.args.map((arg, i) => `${word(i)} ${printExpr(arg)}`).join(' ')} END`;
    }
    case 'coalesce':
      return `coalesce(${expr.args.map(printExpr).join(', ')})`;
    case 'call':
      return printAsOperator(expr) ?? `${expr.name}(${expr.args.map(printExpr).join(', ')})`;
  }
}

/** The calls that SQL writes as operators. Those of JSON take a path before their right side. */
export const OPERATORS: ReadonlyMap<string, string> = new Map([
  ['array.contains', '@>'],
  ['array.overlaps', '&&'],
  ['json.contains', '@>'],
  ['json.has_key', '?'],
  ['json.has_any_key', '?|'],
  ['json.has_all_keys', '?&'],
  ...['all', 'any', 'phrase', 'prefix'].map((kind) => [`match_${kind}`, `MATCH_${kind.toUpperCase()}`] as const),
]);

function printAsOperator({ name, args }: CallExpr): string | undefined {
  if (name === 'json.extract' || name === 'json.extract_text') return printPath(args, name === 'json.extract_text');
  const operator = OPERATORS.get(name);
  const left = operator && (name.startsWith('json.') ? printPath(args, false) : printOperand(args[0]));
  return left && `${left} ${operator} ${printOperand(args[args.length - 1])}`;
}

/** Undefined unless the path is a constant. */
function printPath([document, path]: readonly Expr[], givesText: boolean): string | undefined {
  if (path.kind !== 'constant' || path.value === null) return undefined;
  const steps = decodePath(path.value as string);
  if (givesText && steps.length === 0) return `${printOperand(document)}#>>'{}'`;
  const arrows = steps.map((step, i) => {
    const arrow = givesText && i === steps.length - 1 ? '->>' : '->';
    return arrow + (typeof step === 'string' ? printValue(step, TEXT) : step);
  });
  return printOperand(document) + arrows.join('');
}

function printValue(value: Value, type: SqlType): string {
  if (value === null) return 'NULL';
  const text = formatValue(value, type);
  if (isNumeric(type) || type.kind === 'boolean') return text;
  const printable = text.replace(/\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, '0')}`);
  return `'${printable.replaceAll("'", "''")}'`;
}

const SELF_CONTAINED = new Set<Expr['kind']>(['column', 'constant', 'cast', 'case', 'coalesce', 'call']);

function printOperand(expr: Expr): string {
  const operation = expr.kind === 'call' && printAsOperator(expr);
  if (operation) return `(${operation})`;
  return SELF_CONTAINED.has(expr.kind) ? printExpr(expr) : `(${printExpr(expr)})`;
}

function printWithin({ args: [operand], set }: WithinExpr): string {
  const name = printOperand(operand);
  const print = (value: Value): string => printValue(value, operand.type);
  const printPoints = (points: readonly ValueRange[], one: string, many: string): string =>
    points.length === 1
      ? `${name} ${one} ${print(points[0].low)}`
      : `${name} ${many} (${printList(points, ({ low }) => print(low), ', ')})`;
  const printRange = (range: ValueRange): string => {
    const { low, lowIncluded, high, highIncluded } = range;
    if (isPoint(range)) return `${name} = ${print(low)}`;
    const above = low === null ? [] : [`${name} ${lowIncluded ? '>=' : '>'} ${print(low)}`];
    const below = high === null ? [] : [`${name} ${highIncluded ? '<=' : '<'} ${print(high)}`];
    return [...above, ...below].join(' AND ');
  };
  if (set.every(isPoint)) return printPoints(set, '=', 'IN');
  const gaps = complement(set);
  return gaps.every(isPoint) ? printPoints(gaps, '<>', 'NOT IN') : printList(set, printRange, ' OR ');
}

function printList(ranges: readonly ValueRange[], print: (range: ValueRange) => string, separator: string): string {
  const more = ranges.length > MAX_LISTED ? [`... ${ranges.length - MAX_LISTED} more`] : [];
  return [...ranges.slice(0, MAX_LISTED).map(print), ...more].join(separator);
}
