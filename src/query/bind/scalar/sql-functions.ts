// Functions that a schema defines in SQL, and the object identifier types that are built on them.

import { BitloomError } from '../../../core/errors.js';
import { parseArray } from '../../../core/text/arrays.js';
import { INT, TEXT } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import type { Cast, Expression, List, Name } from '../../parse/ast.js';
import { TokenCursor } from '../../parse/cursor.js';
import { errorAt } from '../../parse/errors.js';
import { parseExpression } from '../../parse/expressions/expressions.js';
import type { SqlFunction } from '../context.js';
import { FromSource, NameIndex } from '../namespace.js';
import { Scope } from '../scope.js';
import { assign, cast, type Operand } from './coercion.js';
import { bindExpression, bindOperand } from './expressions.js';

/** The body takes the call's place. It sees its arguments, as the columns of `arg`, and nothing else of the statement. */
export function inlineFunction(
  name: string,
  definition: SqlFunction,
  operands: readonly Operand[],
  caller: Scope,
): Expr {
  const { parameters, required = parameters.length, sql } = definition;
  if (operands.length < required || operands.length > parameters.length) {
    throw new BitloomError('invalid', `${name} does not take ${operands.length} arguments`, { sqlState: '42883' });
  }
  const args = parameters.map((parameter, i) => caller.reusable(assign(operands[i] ?? NULL, parameter), 2));
  const names = new NameIndex(parameters.map((parameter) => parameter.name));
  const namespace = new FromSource(
    { name: 'arg' },
    names,
    (place) => args[place],
    () => {},
  );
  const scope = new Scope({ binding: caller.binding }, name, namespace);
  scope.isGuarded = caller.isGuarded;
  try {
    const result = bindExpression(parseExpression(new TokenCursor(sql)), scope);
    caller.attachments.push(...scope.attachments);
    return result;
  } catch (error) {
    // A position in the body would mean nothing in the caller's text.
    throw error instanceof BitloomError ? errorAt({}, error.code, error.message, error.sqlState) : error;
  }
}

const NULL: Operand = { kind: 'untyped', value: null };

export const IDENTIFIER_TYPES: ReadonlySet<string> = new Set([
  'regclass',
  'regnamespace',
  'regproc',
  'regrole',
  'regtype',
]);

function isIdentifierCast(node: Expression): node is Cast {
  return node.kind === 'cast' && !node.type.array && IDENTIFIER_TYPES.has(node.type.name);
}

/** `'orders'::regclass` is the table's oid, as the function `regclassin` finds it. */
export function bindIdentifierCast(node: Cast, scope: Scope): Expr {
  const operand = bindOperand(node.operand, scope);
  const isName = operand.kind === 'untyped' ? !/^\d+$/.test(String(operand.value)) : operand.type.kind === 'text';
  return isName ? convert(node.type, 'in', operand, scope) : cast(operand, INT);
}

/** `'{a,b}'::regclass[]` as `ARRAY['a'::regclass, 'b'::regclass]`. */
export function identifierList(node: Cast, literal: string): List {
  const items = parseArray(literal).elements.map(
    (value): Cast => ({
      ...node,
      operand: value === null ? { kind: 'value', value } : { kind: 'string', value },
      type: { ...node.type, array: false },
    }),
  );
  return { kind: 'list', items, position: node.position };
}

/** Where a value is shown or made text, an identifier is its object's name, as the function `regclassout` finds it. */
export function bindShown(node: Expression, scope: Scope): Operand {
  const operand = bindOperand(node, scope);
  const type = identifierTypeOf(node);
  return type ? cast(convert(type, 'out', operand, scope), TEXT) : operand;
}

/** A cast gives an identifier, and so does a look-up such as `to_regclass`. */
function identifierTypeOf(node: Expression): Name | undefined {
  if (isIdentifierCast(node)) return node.type;
  const name = node.kind === 'call' && node.name.startsWith('to_') ? node.name.slice('to_'.length) : '';
  return IDENTIFIER_TYPES.has(name) ? { name, position: node.position } : undefined;
}

function convert(type: Name, direction: 'in' | 'out', operand: Operand, scope: Scope): Expr {
  const name = type.name + direction;
  const definition = scope.binding.context.catalog.function?.(name);
  if (definition) return inlineFunction(name, definition, [operand], scope);
  throw errorAt(type, 'unsupported', `the type ${type.name} needs pg_catalog, which only the server provides`);
}
