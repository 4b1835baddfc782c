// Comparisons of one value or row with another, a range, or a list.

import { BitloomError } from '../../../core/errors.js';
import { commonType } from '../../../core/values/cast.js';
import { NEGATED } from '../../../core/values/comparisons.js';
import { arrayOf, elementType, INT, REAL, type SqlType } from '../../../core/values/types.js';
import { type Comparison, intersection } from '../../../core/values/value-set.js';
import type { CompareExpr, Expr } from '../../expr/expr.js';
import { isNull, not, within } from '../../expr/predicates.js';
import { constant, UNKNOWN } from '../../expr/trees.js';
import type { Between, Cast, Compare, Expression, Quantified } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { tooComplex } from '../binding.js';
import { bindAnySubquery } from '../relational/subqueries.js';
import type { Scope } from '../scope.js';
import { asArray } from './arrays.js';
import { callFunction } from './call-function.js';
import { cast, fold, type Operand, typeOf } from './coercion.js';
import { comparison, splitMembership } from './comparisons.js';
import { bindOperand, junction } from './expressions.js';
import {
  arrayElements,
  meet,
  parameterListener,
  parameterValue,
  type UntypedLiteral,
  valueLiteral,
} from './literals.js';
import { inIntegers, integerLiterals } from './long-lists.js';
import { IDENTIFIER_TYPES, identifierList } from './sql-functions.js';
import { resolveCastType } from './type-names.js';

export function bindCompare({ left, operator, right }: Compare, scope: Scope): Expr {
  if (left.kind !== 'row') return comparison(bindOperand(left, scope), operator, bindOperand(right, scope));
  if (right.kind === 'subquery') throw unsupported(right, 'comparing a row with a subquery; use IN');
  return compareRows(bindRow(left, scope), operator, bindRow(right, scope), scope);
}

export function bindBetween(node: Between, scope: Scope): Expr {
  const operand = reusable(bindOperand(node.operand, scope), 2, scope);
  const low = comparison(operand, '>=', bindOperand(node.low, scope));
  const high = comparison(operand, '<=', bindOperand(node.high, scope));
  if (low.kind === 'within' && high.kind === 'within' && low.args[0] === high.args[0]) {
    return within(low.args[0], intersection(low.set, high.set));
  }
  return junction('and', [low, high]);
}

export function bindQuantified(node: Quantified, scope: Scope): Expr {
  const { kind, operator, operand, candidates } = node;
  // `x op ALL (list)` is bound as `NOT (x negated-op ANY (list))`.
  if (kind === 'all') return fold(not(bindQuantified({ ...node, kind: 'any', operator: NEGATED[operator] }, scope)));
  if (candidates.kind === 'subquery') return bindAnySubquery(operand, operator, candidates.query, scope);
  if (operand.kind === 'row' && candidates.kind === 'list') {
    const row = bindRow(operand, scope).map((item) => reusable(item, candidates.items.length, scope));
    return junction(
      'or',
      candidates.items.map((item) => compareRows(row, operator, bindRow(item, scope), scope)),
    );
  }
  const subject = bindOperand(operand, scope);
  const anyOf = (items: readonly Operand[]): Expr =>
    anyComparison(subject, operator, node.isIn ? roundedForReal(subject, items) : items, scope);
  if (candidates.kind === 'integers') return inIntegers(subject, candidates) ?? anyOf(integerLiterals(candidates));
  if (!isListed(candidates)) {
    return anyElement(subject, operator, bindOperand(candidates, scope), scope);
  }
  const items = bindArray(candidates, scope);
  return items ? anyOf(items) : UNKNOWN;
}

/**
 * As in PostgreSQL, two or more constants after IN take the type that they have in common with the operand. That changes
 * their values only if it is REAL: `r IN (0.1, 0.2)` finds a stored 0.1, although `r = 0.1` compares doubles.
 */
function roundedForReal(subject: Operand, items: readonly Operand[]): readonly Operand[] {
  if (typeOf(subject)?.kind !== 'real') return items;
  const isConstant = ({ kind }: Operand): boolean => kind === 'constant' || kind === 'untyped';
  const constants = items.filter(isConstant);
  const becomesReal = (item: Operand): boolean => commonType(typeOf(item) ?? REAL, REAL)?.kind === 'real';
  if (constants.length < 2 || !constants.every(becomesReal)) return items;
  return items.map((item) => (isConstant(item) ? cast(item, REAL) : item));
}

/** The items of a row, or a single value as a row of one. */
export function bindRow(node: Expression, scope: Scope): Operand[] {
  return (node.kind === 'row' ? node.items : [node]).map((item) => bindOperand(item, scope));
}

export function checkRowWidths(left: number, right: number): void {
  if (left !== right) throw new BitloomError('syntax', `cannot compare a row of ${left} with a row of ${right} values`);
}

function reusable(operand: Operand, uses: number, scope: Scope): Operand {
  return operand.kind === 'untyped' ? operand : scope.reusable(operand, uses);
}

const MAX_ORDERED_ROW = 100;

function compareRows(
  left: readonly Operand[],
  operator: CompareExpr['operator'],
  right: readonly Operand[],
  scope: Scope,
): Expr {
  checkRowWidths(left.length, right.length);
  if (operator === '=' || operator === '<>' || operator === 'not distinct') {
    return junction(
      operator === '<>' ? 'or' : 'and',
      left.map((item, i) => comparison(item, operator, right[i])),
    );
  }
  if (left.length > MAX_ORDERED_ROW) throw tooComplex(`orders rows of more than ${MAX_ORDERED_ROW} values`);
  // The first pair that differs decides.
  const last = left.length - 1;
  let result = comparison(left[last], operator, right[last]);
  for (let i = last - 1; i >= 0; i--) {
    const [a, b] = [reusable(left[i], 2, scope), reusable(right[i], 2, scope)];
    const decided = comparison(a, operator[0] as Comparison, b);
    result = junction('or', [decided, junction('and', [comparison(a, '=', b), result])]);
  }
  return result;
}

function anyComparison(subject: Operand, operator: Comparison, items: readonly Operand[], scope: Scope): Expr {
  if (operator !== '=' || subject.kind === 'untyped') {
    const operand = reusable(subject, items.length, scope);
    return junction(
      'or',
      items.map((item) => comparison(operand, operator, item)),
    );
  }
  const variables = items.reduce((count, { kind }) => count + Number(kind !== 'constant' && kind !== 'untyped'), 0);
  const operand = scope.reusable(subject, variables + 1);
  const { tests, others } = splitMembership(operand, items);
  return junction('or', tests.concat(others.map((item) => comparison(operand, '=', item))));
}

/** For an array that is computed. Other comparisons than `=` go by its least and its greatest element. */
function anyElement(subject: Operand, operator: Comparison, operand: Operand, scope: Scope): Expr {
  if (operator === '=') return callFunction('array_contains', [asArray(operand), subject]);
  const array = scope.reusable(asArray(operand), 4);
  const value = reusable(subject, 3, scope);
  const ends = operator === '<>' ? ['min', 'max'] : [operator[0] === '<' ? 'max' : 'min'];
  const tests = ends.map((end) => comparison(value, operator, callFunction(`array_${end}`, [array])));
  // With no match, the result is NULL if some element is NULL. For an empty array it is false.
  const hasNull = not(
    isNull(callFunction('array_position', [array, constant(null, elementType(array.type) as SqlType)])),
  );
  const isFilled = comparison(callFunction('cardinality', [array]), '>', constant(0, INT));
  return junction('and', [isFilled, junction('or', [...tests, junction('and', [hasNull, UNKNOWN])])]);
}

/** Whether an array's elements are known while binding, so that a test against them can use an index. */
function isListed(node: Expression): boolean {
  if (node.kind === 'cast') return node.type.array === true && isListed(node.operand);
  return node.kind === 'list' || node.kind === 'string' || node.kind === 'value' || node.kind === 'parameter';
}

/** Null for a NULL array. */
function bindArray(node: Expression, scope: Scope): Operand[] | null {
  const { context } = scope.binding;
  switch (node.kind) {
    case 'list':
      return node.items.map((item) => bindOperand(item, scope));
    case 'string':
    case 'value':
      return arrayLiterals(node.value, node.position);
    case 'parameter': {
      const listener = parameterListener(node, context);
      const onTyped: UntypedLiteral['onTyped'] = listener && ((type) => listener(arrayOf(type)));
      // With no values given, one stand-in element finds out the type.
      return arrayLiterals(context.parameters ? parameterValue(node, context) : [null], node.position, onTyped);
    }
    default: {
      const { operand, type: stated } = node as Cast;
      if (IDENTIFIER_TYPES.has(stated.name) && operand.kind === 'string')
        return identifierList(node as Cast, operand.value).items.map((item) => bindOperand(item, scope));
      const type = resolveCastType({ ...stated, array: false });
      const keepsScale = type.kind === 'decimal' && stated.modifiers.length === 0;
      return bindArray(operand, scope)?.map((item) => (keepsScale ? meet(item, type) : cast(item, type))) ?? null;
    }
  }
}

function arrayLiterals(array: unknown, position?: number, onTyped?: UntypedLiteral['onTyped']): Operand[] | null {
  // Array.from visits holes, which are then refused as undefined.
  return array === null
    ? null
    : Array.from(arrayElements(array), (element) => valueLiteral(element, position, onTyped));
}
