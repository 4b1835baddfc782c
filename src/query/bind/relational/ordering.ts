// ORDER BY, LIMIT and OFFSET, and the references to outputs that ORDER BY and GROUP BY share.

import { BIGINT, isNumeric, typeName } from '../../../core/values/types.js';
import type { Expr } from '../../expr/expr.js';
import type { Plan, SortKey } from '../../logical/plan.js';
import type { Expression, OrderItem, QueryClauses } from '../../parse/ast.js';
import { errorAt, placed, unsupported } from '../../parse/errors.js';
import type { BoundQuery } from '../binding.js';
import type { NameIndex } from '../namespace.js';
import { cast, constantValue, isClosed } from '../scalar/coercion.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindExpression } from '../scalar/expressions.js';
import { Scope, type Surroundings } from '../scope.js';

/** The places of the outputs that a number or a bare name refers to. None for any other expression. */
export function outputsReferredTo(node: Expression, outputs: NameIndex, clause: string): readonly number[] {
  if (node.kind === 'column' && !node.table) return outputs.find(node.name.toLowerCase());
  if (node.kind !== 'number' && node.kind !== 'string') return [];
  if (node.kind === 'string' || !/^-?\d+$/.test(node.text)) {
    throw errorAt(node, 'syntax', `a constant in ${clause} must be the number of an output`);
  }
  const number = Number(node.text);
  if (number >= 1 && number <= outputs.names.length) return [number - 1];
  throw errorAt(
    node,
    'invalid',
    `${clause} ${number} is not in the select list, which has ${outputs.names.length}`,
    '42P10',
  );
}

/** The items of a query's ORDER BY, with ALL spelled out. */
export function orderItems({ orderBy = [] }: QueryClauses, outputCount: number): readonly OrderItem[] {
  if (!('kind' in orderBy)) return orderBy;
  const { position, descending, nullsFirst } = orderBy;
  return Array.from({ length: outputCount }, (_, place) => ({
    expression: { kind: 'number', text: `${place + 1}`, position },
    descending,
    nullsFirst,
  }));
}

export function sortKey(expr: Expr, { descending, nullsFirst = descending }: OrderItem): SortKey {
  return { expr: comparedAs(expr), descending, nullsFirst };
}

export function sorted(input: Plan, keys: readonly SortKey[]): Plan {
  return keys.length === 0 ? input : { kind: 'sort', inputs: [input], keys };
}

export function limited(query: BoundQuery, clauses: QueryClauses, surroundings: Surroundings): BoundQuery {
  if (!clauses.limit && !clauses.offset) return query;
  const count = bindRowCount(clauses.limit, new Scope(surroundings, 'LIMIT'));
  const offset = bindRowCount(clauses.offset, new Scope(surroundings, 'OFFSET')) ?? 0;
  if (count === null && offset === 0) return query;
  return { ...query, build: () => ({ kind: 'limit', inputs: [query.build()], count, offset }) };
}

function bindRowCount(node: Expression | undefined, scope: Scope): number | null {
  if (!node) return null;
  const { clause } = scope;
  const expr = bindExpression(node, scope, BIGINT);
  if (!isClosed(expr)) throw unsupported(node, `a column or subquery in ${clause}`);
  if (!isNumeric(expr.type))
    throw errorAt(node, 'invalid', `${clause} takes a number, not ${typeName(expr.type)}`, '42804');
  try {
    const count = constantValue(cast(expr, BIGINT));
    if (Number(count) < 0)
      throw errorAt(node, 'data', `${clause} must not be negative`, clause === 'LIMIT' ? '2201W' : '2201X');
    return count === null ? null : Math.min(Number(count), Number.MAX_SAFE_INTEGER);
  } catch (error) {
    throw placed(error, node);
  }
}
