// Values on their way into a table's columns.

import { quoteForMessage } from '../../../core/text/characters.js';
import type { ColumnDefinition, TableSchema } from '../../../table/catalog.js';
import type { Expr } from '../../expr/expr.js';
import type { Assignment, Expression, Name } from '../../parse/ast.js';
import { errorAt, placed, unsupported } from '../../parse/errors.js';
import { findColumn } from '../namespace.js';
import { bindRowSubquery } from '../relational/subqueries.js';
import { assign } from '../scalar/coercion.js';
import { bindOperand } from '../scalar/expressions.js';
import { castQuotient } from '../scalar/quotients.js';
import type { Scope } from '../scope.js';
import { checkTakesValue, defaultOf } from './defaults.js';

/** The new value of each column that a SET names. */
export function bindAssignments(
  assignments: readonly Assignment[],
  schema: TableSchema,
  scope: Scope,
): Map<ColumnDefinition, Expr> {
  const names = assignments.flatMap(({ columns }) => columns);
  const targets = [...placesOf(names, schema).keys()];
  const values = assignments.flatMap((assignment) => bindAssignment(assignment, schema, scope));
  return new Map(targets.map((column, place) => [column, values[place]]));
}

function bindAssignment({ columns, source }: Assignment, schema: TableSchema, scope: Scope): Expr[] {
  const targets = columns.map((name) => findColumn(schema, name));
  for (const [place, column] of targets.entries()) {
    if (source.kind !== 'row' || source.items[place]?.kind !== 'default') checkTakesValue(column, columns[place]);
  }
  const checkWidth = ({ length }: readonly unknown[]): void => {
    if (length !== targets.length)
      throw errorAt(source, 'syntax', `SET has ${length} values for ${targets.length} columns`);
  };
  if (source.kind === 'row') {
    checkWidth(source.items);
    return source.items.map((node, place) => bindStored(node, targets[place], scope));
  }
  try {
    const values = bindRowSubquery(source.query, scope);
    checkWidth(values);
    return values.map((value, place) => assign(value, targets[place]));
  } catch (error) {
    throw placed(error, source);
  }
}

export function placesOf(names: readonly Name[], schema: TableSchema): Map<ColumnDefinition, number> {
  const places = new Map<ColumnDefinition, number>();
  for (const name of names) {
    const column = findColumn(schema, name);
    if (places.has(column))
      throw errorAt(name, 'invalid', `column ${quoteForMessage(name.name)} is given twice`, '42701');
    places.set(column, places.size);
  }
  return places;
}

export function bindStored(node: Expression, column: ColumnDefinition, scope: Scope): Expr {
  if (node.kind === 'default') {
    if (column.identity) throw unsupported(node, 'setting an identity column of stored rows to DEFAULT');
    return defaultOf(column, scope.binding);
  }
  try {
    const operand = bindOperand(node, scope);
    return castQuotient('cast', operand, column.type, scope) ?? assign(operand, column);
  } catch (error) {
    throw placed(error, node);
  }
}
