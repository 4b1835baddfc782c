// INSERT, UPDATE and DELETE, each as the query that finds the rows to write or remove.

import { quoteForMessage } from '../../core/text/characters.js';
import { BIGINT, type SqlType } from '../../core/types.js';
import type { Value } from '../../core/values.js';
import type { ColumnDefinition, Table, TableSchema } from '../../table/catalog.js';
import { isVolatile } from '../expr/effects.js';
import type { Expr } from '../expr/expr.js';
import { constant } from '../expr/trees.js';
import { filter, passThrough, project } from '../logical/nodes.js';
import type { Computed, Query } from '../logical/plan.js';
import type { Delete, Expression, Insert, Located, Name, Update, ValuesList } from '../parse/ast.js';
import { errorAt, placed, unsupported } from '../parse/errors.js';
import { attachAll } from './attachments.js';
import { Binding, type BoundQuery } from './binding.js';
import type { BindContext } from './context.js';
import { findColumn } from './namespace.js';
import { bindCondition } from './relational/conditions.js';
import { bindQueryIn } from './relational/queries.js';
import { tableSource } from './relational/relations.js';
import { converted } from './relational/set-operations.js';
import { type BoundRow, checkRowLength, rowsQuery, settled } from './relational/values.js';
import { assign, evaluate, isClosed } from './scalar/coercion.js';
import { bindOperand } from './scalar/expressions.js';
import { castQuotient } from './scalar/quotients.js';
import { Scope } from './scope.js';
import { inSessionZone } from './session-zone.js';

/** Rows times the table's columns. The size of the text does not bound it, since columns can be left out. */
const MAX_INSERTED_VALUES = 20_000_000;

/** Gives every column of the table, in order and in its type. Constant VALUES give a bare 'values' node. */
export function bindInsert({ columns, source }: Insert, schema: TableSchema, context: BindContext): Query {
  const binding = new Binding(context);
  const isBareValues = source.kind === 'values' && !(source.with || source.orderBy || source.limit || source.offset);
  const types = (columns?.map((name) => findColumn(schema, name)) ?? schema.columns).map(({ type }) => type);
  return inSessionZone(context, () => {
    const query = isBareValues
      ? insertedValues(source, columns, schema, binding)
      : insertedQuery(bindQueryIn(source, { binding }, types), source, columns, schema, binding);
    return { plan: query.build(), columns: query.columns };
  });
}

/** Gives the id of each row to delete. */
export function bindDelete(statement: Delete, table: Table, context: BindContext): Query {
  return inSessionZone(context, () => changedRows(statement, table, context, () => []));
}

/** Gives the id of each row to change, then every column of the table with its new value. */
export function bindUpdate(statement: Update, table: Table, context: BindContext): Query {
  const { schema } = table;
  const { assignments } = statement;
  const places = placesOf(
    assignments.map(({ column }) => column),
    schema,
  );
  const bindOutputs = (scope: Scope): Computed[] => {
    scope.clause = 'UPDATE';
    return scope.namespace.all().map(({ name, expr: old }, i) => {
      const place = places.get(schema.columns[i]);
      const expr = place === undefined ? old : bindStored(assignments[place].value, schema.columns[i], scope);
      return { column: scope.binding.columnFor(expr, name), expr };
    });
  };
  return inSessionZone(context, () => changedRows(statement, table, context, bindOutputs));
}

const NO_TABLES: BindContext = { catalog: { resolve: () => undefined, names: () => [] }, parameters: [] };

/** A column's DEFAULT, which is stored as a value and so must be the same for every row. */
export function bindDefault(node: Expression, type: SqlType, timeZone: string): Value {
  const binding = new Binding({ ...NO_TABLES, timeZone });
  try {
    const expr = inSessionZone(binding.context, () =>
      assign(bindOperand(node, new Scope({ binding }, 'DEFAULT')), { name: 'DEFAULT', type }),
    );
    if (binding.startTime || isVolatile(expr) || !isClosed(expr))
      throw unsupported(node, 'a DEFAULT that is not a constant');
    return evaluate(expr);
  } catch (error) {
    throw placed(error, node);
  }
}

function changedRows(
  { table: name, alias, where }: Update | Delete,
  table: Table,
  context: BindContext,
  bindOutputs: (scope: Scope) => Computed[],
): Query {
  const binding = new Binding(context);
  const rowId = binding.newColumn('rowId', BIGINT, true);
  const { namespace, build } = tableSource(table, alias ?? name, binding, rowId);
  const scope = new Scope({ binding }, 'WHERE', namespace);
  const conditions = bindCondition(where, scope);
  const whereNeeds = scope.takeAttachments();
  const outputs = [passThrough(rowId), ...bindOutputs(scope)];
  const rows = filter(attachAll(build(), whereNeeds), conditions);
  return { plan: project(attachAll(rows, scope.attachments), outputs), columns: outputs.map(({ column }) => column) };
}

function insertedValues(
  { rows }: ValuesList,
  names: Insert['columns'],
  schema: TableSchema,
  binding: Binding,
): BoundQuery {
  const width = rows[0].length;
  const places = insertedPlaces(names, width, schema, rows[0][0] ?? {});
  const scope = new Scope({ binding }, 'VALUES');
  if (rows.length * schema.columns.length > MAX_INSERTED_VALUES) {
    const message = `INSERT ... VALUES fills at most ${MAX_INSERTED_VALUES} cells, defaults included; send it in parts`;
    throw errorAt(rows[0][0], 'limit', message);
  }
  const bindRow = (at: number): BoundRow => {
    const row = rows[at];
    checkRowLength(row, width);
    const cells = schema.columns.map((column) => {
      const place = places.get(column);
      return place === undefined ? defaultOf(column) : settled(row[place], () => bindStored(row[place], column, scope));
    });
    return { cells, attachments: scope.takeAttachments() };
  };
  return rowsQuery(rows.length, bindRow, schema.columns, binding);
}

function insertedQuery(
  query: BoundQuery,
  source: Located,
  names: Insert['columns'],
  schema: TableSchema,
  binding: Binding,
): BoundQuery {
  const places = insertedPlaces(names, query.columns.length, schema, source);
  const targets = [...places.keys()];
  try {
    const stored = converted(query, (output, place) => assign(output, targets[place]), binding);
    const outputs = schema.columns.map((column) => {
      const expr = stored.columns[places.get(column) ?? -1] ?? defaultOf(column);
      return { column: binding.columnFor(expr, column.name), expr };
    });
    return { columns: outputs.map(({ column }) => column), build: () => project(stored.build(), outputs) };
  } catch (error) {
    throw placed(error, source);
  }
}

/** With no list of columns, the values go to the first ones. */
function insertedPlaces(
  names: Insert['columns'],
  width: number,
  schema: TableSchema,
  source: Located,
): Map<ColumnDefinition, number> {
  const wanted = (names ?? schema.columns).length;
  if (names ? width !== wanted : width > wanted)
    throw errorAt(source, 'syntax', `INSERT has ${width} values for ${wanted} columns`);
  return names
    ? placesOf(names, schema)
    : new Map(schema.columns.slice(0, width).map((column, place) => [column, place]));
}

function placesOf(names: readonly Name[], schema: TableSchema): Map<ColumnDefinition, number> {
  const places = new Map<ColumnDefinition, number>();
  for (const name of names) {
    const column = findColumn(schema, name);
    if (places.has(column))
      throw errorAt(name, 'invalid', `column ${quoteForMessage(name.name)} is given twice`, '42701');
    places.set(column, places.size);
  }
  return places;
}

function bindStored(node: Expression, column: ColumnDefinition, scope: Scope): Expr {
  if (node.kind === 'default') return defaultOf(column);
  try {
    const operand = bindOperand(node, scope);
    return castQuotient('cast', operand, column.type, scope) ?? assign(operand, column);
  } catch (error) {
    throw placed(error, node);
  }
}

function defaultOf({ defaultValue, type }: ColumnDefinition): Expr {
  return constant(defaultValue, type);
}
