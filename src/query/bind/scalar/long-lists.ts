// IN lists that are too long to be bound, or tested, an item at a time.

import { INTEGER_BITS, isInteger } from '../../../core/values/types.js';
import { setOfValues } from '../../../core/values/value-set.js';
import { type Scalar, typeBounds } from '../../../core/values/values.js';
import type { Expr } from '../../expr/expr.js';
import { compare, isWithin } from '../../expr/predicates.js';
import { UNKNOWN } from '../../expr/trees.js';
import type { Expression, IntegerList, Quantified } from '../../parse/ast.js';
import { readyRows } from '../relational/values.js';
import type { Scope } from '../scope.js';
import type { Operand } from './coercion.js';
import { comparison } from './comparisons.js';
import { bindExpression } from './expressions.js';
import { numberLiteral } from './literals.js';
import { bindRow, checkRowWidths } from './predicates.js';

const [MINUS, COMMA, ZERO] = ['-', ',', '0'].map((char) => char.charCodeAt(0));

/** `operand IN (1, 2, ...)`. Undefined unless the operand is an integer and every number fits in 64 bits. */
export function inIntegers(operand: Operand, list: IntegerList): Expr | undefined {
  if (operand.kind === 'untyped' || !isInteger(operand.type)) return undefined;
  const values = readIntegers(list);
  if (!values) return undefined;
  const { min, max } = typeBounds(operand.type);
  const isNarrow = INTEGER_BITS[operand.type.kind] < INTEGER_BITS.bigint;
  return isWithin(operand, setOfValues(isNarrow ? values.filter((value) => value >= min && value <= max) : values));
}

export function integerLiterals({ text }: IntegerList): Expr[] {
  return text.split(',').map((item) => numberLiteral(item.trim()));
}

/** A number's low half is kept exactly, and a double is near enough to the whole to give its high half. */
function readIntegers({ text, count }: IntegerList): BigInt64Array | undefined {
  const values = new BigInt64Array(count);
  const halves = new Int32Array(values.buffer);
  for (let item = 0, at = 0; item < count; item++) {
    let sign = 1;
    let low = 0;
    let whole = 0;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      const digit = code - ZERO;
      if (digit >>> 0 < 10) {
        low = (Math.imul(low, 10) + digit) | 0;
        whole = whole * 10 + digit;
      } else if (code === COMMA) break;
      else if (code === MINUS) sign = -1;
    }
    at++;
    const high = Math.round((sign * whole - ((sign * low) >>> 0)) / 2 ** 32);
    if (high !== (high | 0)) return undefined;
    halves[2 * item] = sign * low;
    halves[2 * item + 1] = high;
  }
  return values;
}

/** With fewer rows, testing each in turn costs less than a join, and can use indexes. */
const FEWEST_JOINED_ROWS = 64;

/**
 * Attaches `(a, b) IN ((1, 2), ...)`, a whole term of WHERE, as a semi join, if it tests columns against many rows of
 * literals. Says whether it did.
 */
export function joinListedRows({ operator, operand, candidates }: Quantified, scope: Scope): boolean {
  if (operator !== '=' || operand.kind !== 'row' || candidates.kind !== 'list') return false;
  const { items } = operand;
  if (candidates.items.length < FEWEST_JOINED_ROWS || !items.every((item) => item.kind === 'column')) return false;
  if (!candidates.items.every((row) => row.kind === 'row' && row.items.every(isLiteral))) return false;
  const left = items.map((item) => bindExpression(item, scope));
  const rows: Scalar[][] = [];
  for (const candidate of candidates.items) {
    const cells = bindRow(candidate, scope);
    checkRowWidths(left.length, cells.length);
    const tests = cells.map((cell, i) => comparison(left[i], '=', cell));
    if (!tests.every((test, i) => test === UNKNOWN || (test.kind === 'within' && test.args[0] === left[i])))
      return false;
    const values = tests.map((test) => (test.kind === 'within' ? test.set[0]?.low : null));
    if (values.every((value) => value !== null && value !== undefined)) rows.push(values);
  }
  scope.binding.countSubquery();
  const { columns, build } = readyRows(
    rows,
    left.map(({ type }, i) => ({ name: items[i].name, type })),
    scope.binding,
  );
  const conditions = left.map((item, i) => compare(item, '=', columns[i]));
  scope.attachments.push({ kind: 'join', type: 'semi', build, conditions, correlated: [] });
  return true;
}

function isLiteral(node: Expression): boolean {
  if (node.kind === 'cast') return isLiteral(node.operand);
  return node.kind === 'number' || node.kind === 'string' || node.kind === 'value' || node.kind === 'parameter';
}
