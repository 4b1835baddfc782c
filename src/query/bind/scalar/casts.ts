// Casts that are written out. Those that operators make for themselves are in coercion.ts.

import { asDecimal, canCast } from '../../../core/cast.js';
import { isExact, isNumeric, type SqlType, sameType } from '../../../core/types.js';
import type { Expr } from '../../expr/expr.js';
import type { Cast } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import type { Scope } from '../scope.js';
import { bindArrayCast, isArray, retyped } from './arrays.js';
import { cast, fold, type Operand } from './coercion.js';
import { bindOperand } from './expressions.js';
import { meet } from './literals.js';
import { castQuotient } from './quotients.js';
import { bindIdentifierCast, bindShown, IDENTIFIER_TYPES } from './sql-functions.js';
import { resolveType } from './type-names.js';

export function bindCast(node: Cast, scope: Scope): Expr {
  if (node.array) return bindArrayCast(node, scope);
  if (IDENTIFIER_TYPES.has(node.type.name)) {
    if (node.orNull) throw unsupported(node, `TRY_CAST to ${node.type.name}`);
    return bindIdentifierCast(node, scope);
  }
  const type = resolveType(node.type);
  if (type.kind === 'text') {
    const operand = bindShown(node.operand, scope);
    return operand.kind !== 'untyped' && isArray(operand) ? retyped(operand, type) : cast(operand, type);
  }
  const operand = bindOperand(node.operand, scope);
  const exact = castQuotient(node.orNull ? 'try_cast' : 'cast', operand, type, scope);
  if (exact) return exact;
  const convert = node.orNull ? tryCast : cast;
  if (type.kind !== 'decimal' || node.type.modifiers.length > 0) return convert(operand, type);
  // PostgreSQL's plain NUMERIC loses no digit, so what is exact already keeps its scale.
  const expr = meet(operand, node.orNull ? undefined : type);
  return convert(expr, isNumeric(expr.type) && isExact(expr.type) ? asDecimal(expr.type) : type);
}

function tryCast(operand: Operand, type: SqlType): Expr {
  const value = meet(operand, undefined);
  // A cast that does not exist is still an error.
  if (sameType(value.type, type) || !canCast(value.type, type)) return cast(value, type);
  return fold({ kind: 'call', name: 'try_cast', type, args: [value] });
}
