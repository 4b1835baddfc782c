import { spend } from '../../../core/threads/work-meter.js';
import { BOOLEAN, type SqlType, typeName } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import { isNull, not } from '../../expr/predicates.js';
import { allOf, anyOf } from '../../expr/trees.js';
import type { Expression } from '../../parse/ast.js';
import { errorAt, placed, unsupported } from '../../parse/errors.js';
import { bindArraySubquery, bindExists, bindScalarSubquery } from '../relational/subqueries.js';
import type { Scope } from '../scope.js';
import { arithmetic, negate } from './arithmetic.js';
import { bindField, bindList, bindSubscript, concatenateArrays } from './arrays.js';
import { callFunction } from './call-function.js';
import { bindCast } from './casts.js';
import { evaluateIfCheap, fold, isArray, isFoldable, isJson, type Operand } from './coercion.js';
import { bindCase } from './conditionals.js';
import { bindCall } from './functions.js';
import { concatenateJson } from './json-building.js';
import { bindLike } from './like.js';
import { meet, numberLiteral, parameterListener, parameterValue, valueLiteral } from './literals.js';
import { bindBetween, bindCompare, bindQuantified } from './predicates.js';
import { bindShown } from './sql-functions.js';
import { bindInterval, negateInterval } from './time/intervals.js';
import { isInterval, timeArithmetic } from './time/time-arithmetic.js';

/** A literal is read as `expected` if that is given, and otherwise as text. */
export function bindExpression(node: Expression, scope: Scope, expected?: SqlType): Expr {
  return meet(bindOperand(node, scope), expected);
}

export function bindBoolean(node: Expression, scope: Scope, construct: string): Expr {
  const expr = bindExpression(node, scope, BOOLEAN);
  if (expr.type.kind === 'boolean') return expr;
  throw errorAt(node, 'invalid', `${construct} takes a BOOLEAN, not ${typeName(expr.type)}`, '42804');
}

/** Nanoseconds to bind one node. */
const BIND_COST = 2000;

/** Any error from the rules below that has no position gets that of the innermost node. */
export function bindOperand(node: Expression, scope: Scope): Operand {
  spend(BIND_COST);
  try {
    const operand = bindNode(node, scope);
    // A constant expression that was not folded may have thrown. Unless it can be skipped, fail now, while its position
    // is known.
    if (operand.kind !== 'untyped' && !scope.isGuarded && isFoldable(operand)) evaluateIfCheap(operand);
    return operand;
  } catch (error) {
    throw placed(error, node);
  }
}

function bindNode(node: Expression, scope: Scope): Operand {
  switch (node.kind) {
    case 'column':
      return scope.resolve(node);
    case 'number':
      return numberLiteral(node.text);
    case 'string':
    case 'value':
      return valueLiteral(node.value, node.position);
    case 'parameter': {
      const { context } = scope.binding;
      return valueLiteral(parameterValue(node, context), node.position, parameterListener(node, context));
    }
    case 'and':
    case 'or':
      return junction(
        node.kind,
        scope.guarded(() => node.terms.map((term) => bindBoolean(term, scope, node.kind.toUpperCase()))),
      );
    case 'not':
      return fold(not(bindBoolean(node.operand, scope, 'NOT')));
    case 'isNull':
      return fold(isNull(bindExpression(node.operand, scope)));
    case 'compare':
      return bindCompare(node, scope);
    case 'between':
      return bindBetween(node, scope);
    case 'any':
    case 'all':
      return bindQuantified(node, scope);
    case 'like':
      return bindLike(node, scope);
    case 'negate': {
      const operand = bindOperand(node.operand, scope);
      return isInterval(operand) ? negateInterval(operand, scope) : negate(operand);
    }
    case 'arithmetic': {
      const [left, right] = [bindOperand(node.left, scope), bindOperand(node.right, scope)];
      return timeArithmetic(left, node.operator, right, scope) ?? arithmetic(left, node.operator, right);
    }
    case 'concatenate': {
      const operands = node.terms.map((term) => bindShown(term, scope));
      if (operands.some(isArray)) return concatenateArrays(operands);
      return operands.some(isJson) ? concatenateJson(operands) : callFunction('textcat', operands);
    }
    case 'interval':
      return bindInterval(node, scope);
    case 'case':
      return bindCase(node, scope);
    case 'cast':
      return bindCast(node, scope);
    case 'call':
      return bindCall(node, scope);
    case 'subquery':
      return bindScalarSubquery(node.query, scope);
    case 'exists':
      return bindExists(node.query, scope);
    case 'list':
      return bindList(node, scope);
    case 'array':
      return bindArraySubquery(node.query, scope);
    case 'subscript':
      return bindSubscript(node, scope);
    case 'field':
      return bindField(node, scope);
    case 'row':
      throw unsupported(node, 'row values outside comparisons and IN');
    case 'default':
      throw errorAt(node, 'syntax', 'DEFAULT can stand only for a whole value in INSERT or UPDATE');
  }
}

export function junction(kind: 'and' | 'or', terms: readonly Expr[]): Expr {
  return fold(kind === 'and' ? allOf(terms) : anyOf(terms));
}
