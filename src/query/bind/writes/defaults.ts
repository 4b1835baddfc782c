// What a column holds when a write gives it no value.

import { BitloomError } from '../../../core/errors.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import type { Field } from '../../../core/values/types.js';
import type { ColumnDefinition } from '../../../table/catalog.js';
import type { Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import type { Expression, Located } from '../../parse/ast.js';
import { TokenCursor } from '../../parse/cursor.js';
import { errorAt, placed, unsupported } from '../../parse/errors.js';
import { parseExpression } from '../../parse/expressions/expressions.js';
import { Binding } from '../binding.js';
import type { BindContext } from '../context.js';
import { assign, isClosed } from '../scalar/coercion.js';
import { bindOperand } from '../scalar/expressions.js';
import { Scope } from '../scope.js';
import { inSessionZone } from '../session-zone.js';

/** A binding in which no table can be named. */
export function bindingForDefaults(timeZone: BindContext['timeZone']): Binding {
  return new Binding({ catalog: { resolve: () => undefined, names: () => [] }, parameters: [], timeZone });
}

export function bindDefault(node: Expression, column: Field, binding: Binding): Expr {
  try {
    const scope = new Scope({ binding }, 'DEFAULT');
    const expr = inSessionZone(binding.context, () => assign(bindOperand(node, scope), column));
    if (scope.attachments.length > 0 || !isClosed(expr))
      throw unsupported(node, 'a DEFAULT that has a subquery, or reads one volatile value twice');
    return expr;
  } catch (error) {
    throw placed(error, node);
  }
}

/** NULL for an identity column, whose values are drawn and not computed. */
export function defaultOf(column: ColumnDefinition, binding: Binding): Expr {
  const { defaultExpression, defaultValue, type } = column;
  if (defaultExpression === undefined) return constant(defaultValue, type);
  try {
    return bindDefault(parseExpression(new TokenCursor(defaultExpression)), column, binding);
  } catch (error) {
    // A position in the stored text would mean nothing in the statement's.
    throw error instanceof BitloomError ? errorAt({}, error.code, error.message, error.sqlState) : error;
  }
}

/** Refuses a value for a column that is GENERATED ALWAYS. */
export function checkTakesValue({ name, identity }: ColumnDefinition, place: Located): void {
  if (identity?.kind !== 'always') return;
  const message = `column ${quoteForMessage(name)} is GENERATED ALWAYS, so only an INSERT with OVERRIDING SYSTEM VALUE can give it a value`;
  throw errorAt(place, 'invalid', message, '428C9');
}
