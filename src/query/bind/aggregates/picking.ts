// Aggregates that give the value of one row.

import type { Expr } from '../../expr/expr.js';
import { isNull, not } from '../../expr/predicates.js';
import { allOf, TRUE } from '../../expr/trees.js';
import type { SortKey } from '../../logical/plan.js';
import type { Call } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { sortKey } from '../relational/ordering.js';
import { comparedAs } from '../scalar/compared-as.js';
import { bindBoolean, bindExpression } from '../scalar/expressions.js';
import type { Scope } from '../scope.js';
import {
  type AggregateForm,
  type AggregateRecipe,
  type AggregateTable,
  filtered,
  onlyIf,
  plainArguments,
  wrongArguments,
} from './form.js';

export function pickingForms(): AggregateTable {
  return {
    arg_min: atExtreme(false),
    min_by: atExtreme(false),
    arg_max: atExtreme(true),
    max_by: atExtreme(true),
    first: atEnd(false),
    last: atEnd(true),
    any_value: bindAnyValue,
  };
}

/** Rows where either argument is NULL are left out. */
function atExtreme(descending: boolean): AggregateForm {
  return (call, scope) => {
    if (call.args.length === 3) throw unsupported(call, `${call.name} of several rows`);
    const [value, key] = plainArguments(call, 2).map((node) => scope.reusable(bindExpression(node, scope), 2));
    const counts = scope.reusable(allOf([not(isNull(value)), ...filterOf(call, scope)]), 2);
    const expr = onlyIf(counts, comparedAs(key));
    return firstBy(onlyIf(not(isNull(expr)), value), [{ expr, descending, nullsFirst: false }]);
  };
}

function atEnd(isLast: boolean): AggregateForm {
  return (call, scope) => {
    const value = bindValue(call, scope);
    // Threads take rows in no fixed order.
    if (!call.orderBy) throw unsupported(call, `${call.name} with no ORDER BY inside it; any_value needs none`);
    const order = orderOf(call, scope).map((key) =>
      isLast ? { ...key, descending: !key.descending, nullsFirst: !key.nullsFirst } : key,
    );
    return firstWhere(filterOf(call, scope), value, order, scope);
  };
}

/**
 * Gives NULL only if all values are NULL. With no ORDER BY it picks the least stored value, so that repeated runs
 * agree.
 */
function bindAnyValue(call: Call, scope: Scope): AggregateRecipe {
  const value = scope.reusable(bindValue(call, scope), 2);
  if (call.orderBy)
    return firstWhere([not(isNull(value)), ...filterOf(call, scope)], value, orderOf(call, scope), scope);
  const argument = filtered(value, call, scope);
  return (summarize) => summarize({ name: 'min', argument, type: value.type });
}

function bindValue(call: Call, scope: Scope): Expr {
  if (call.args.length !== 1) throw wrongArguments(call, 'one argument');
  return bindExpression(call.args[0], scope);
}

function filterOf({ filter }: Call, scope: Scope): Expr[] {
  return filter ? [bindBoolean(filter, scope, 'FILTER')] : [];
}

function orderOf({ orderBy = [] }: Call, scope: Scope): SortKey[] {
  return orderBy.map((item) => sortKey(bindExpression(item.expression, scope), item));
}

/** Rows that fail a condition go last, and give NULL. */
function firstWhere(
  conditions: readonly Expr[],
  value: Expr,
  order: readonly SortKey[],
  scope: Scope,
): AggregateRecipe {
  if (conditions.length === 0) return firstBy(value, order);
  const counts = scope.reusable(allOf(conditions), 2);
  return firstBy(onlyIf(counts, value), [
    { expr: onlyIf(counts, TRUE), descending: false, nullsFirst: false },
    ...order,
  ]);
}

function firstBy(argument: Expr, order: readonly SortKey[]): AggregateRecipe {
  return (summarize) => summarize({ name: 'first', argument, order, type: argument.type });
}
