// INSERT, UPDATE and DELETE, each as the query that finds the rows to write or remove.

import { BIGINT } from '../../../core/values/types.js';
import type { Value } from '../../../core/values/values.js';
import type { Batch } from '../../../core/vectors/vector.js';
import type { ColumnDefinition, Table, TableSchema } from '../../../table/catalog.js';
import { type IdentityColumn, isIdentity } from '../../../table/state/sequences.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { constant } from '../../expr/trees.js';
import { extend, filter, join, project } from '../../logical/nodes.js';
import type { Computed, Plan, Query } from '../../logical/plan.js';
import type {
  Delete,
  Expression,
  Insert,
  Located,
  OnConflict,
  QualifiedName,
  Update,
  ValuesList,
} from '../../parse/ast.js';
import { errorAt, placed } from '../../parse/errors.js';
import { attachAll } from '../attachments.js';
import { Binding, type BoundQuery, type PlanBuilder } from '../binding.js';
import { type BindContext, fullNameOf } from '../context.js';
import { findColumn, joinedNamespace, type Namespace, nameIndexOf } from '../namespace.js';
import { bindCondition } from '../relational/conditions.js';
import { bindFrom, checkLabelsDiffer } from '../relational/from.js';
import { bindQueryIn } from '../relational/queries.js';
import { querySource, tableSource } from '../relational/relations.js';
import { converted } from '../relational/set-operations.js';
import { type BoundRow, batchQuery, checkRowLength, rowsQuery, settled } from '../relational/values.js';
import { assign, evaluateIfCheap } from '../scalar/coercion.js';
import { Scope } from '../scope.js';
import { inSessionZone } from '../session-zone.js';
import { bindAssignments, bindStored, placesOf } from './assignments.js';
import { checkTakesValue, defaultOf } from './defaults.js';
import { type ChangeQuery, withReturning } from './returning.js';
import { bindUpsert } from './upsert.js';

/** Rows times the table's columns. The size of the text does not bound it, since columns can be left out. */
const MAX_INSERTED_VALUES = 20_000_000;

/** The values of identity columns for an INSERT that is to run. One that is only described or explained draws none. */
export interface Numbering {
  /** For a row of VALUES. */
  next(column: IdentityColumn): Value;
  /** In place of any other source: its rows, numbered already. */
  readonly rows?: Batch;
}

function isBareValues(source: Insert['source']): source is ValuesList {
  return source.kind === 'values' && !(source.with || source.orderBy || source.limit || source.offset);
}

/**
 * The source of an INSERT, if that is a query whose rows must be numbered as they come. It gives every column of the
 * table, with NULL in those that are `leftOut`.
 */
export function bindRowsToNumber(
  statement: Insert,
  { schema }: Table,
  context: BindContext,
): { query: Query; leftOut: readonly ColumnDefinition[] } | undefined {
  const identities = schema.columns.filter(isIdentity);
  if (identities.length === 0 || isBareValues(statement.source)) return undefined;
  return inSessionZone(context, () => {
    const { columns, build, places } = insertedQuery(statement, schema, new Binding(context));
    const leftOut = identities.filter((column) => !places.has(column));
    if (leftOut.length === 0 && !identities.some(({ identity }) => identity.kind === 'auto_increment'))
      return undefined;
    return { query: { plan: build(), columns }, leftOut };
  });
}

/**
 * Gives every column of the table, in order and in its type; with ON CONFLICT, what `bindUpsert` does. Constant VALUES
 * with no other clause give a bare 'values' node.
 */
export function bindInsert(statement: Insert, table: Table, context: BindContext, numbering?: Numbering): ChangeQuery {
  const { source, onConflict, returning } = statement;
  const { schema } = table;
  const label = targetLabel(statement, table);
  const binding = new Binding(context);
  const bindSource = (): BoundQuery => {
    if (numbering?.rows) return batchQuery(numbering.rows, schema.columns, binding);
    if (isBareValues(source)) return insertedValues(source, statement, schema, binding, numbering);
    return insertedQuery(statement, schema, binding);
  };
  return inSessionZone(context, () => {
    const query = bindSource();
    if (onConflict) {
      const target = { table, label, keepsOrder: returning !== undefined };
      return withReturning(bindUpsert(query, onConflict, target, binding), returning, binding);
    }
    const { namespace } = querySource(query, label, binding, nameIndexOf(schema).names);
    const mergedBy = schema.model === 'aggregate' ? schema : undefined;
    return withReturning({ ...query, namespace, mergedBy }, returning, binding);
  });
}

/** An INSERT ... ON CONFLICT of rows that already have every column of the table. */
export function bindReadyUpsert(rows: Batch, clause: OnConflict, table: Table, context: BindContext): ChangeQuery {
  const { columns } = table.schema;
  const binding = new Binding(context);
  const target = { table, label: { name: 'stored' }, keepsOrder: false };
  return withReturning(bindUpsert(batchQuery(rows, columns, binding), clause, target, binding), [], binding);
}

/** Gives the id of each row to delete. With USING, an id may come more than once. */
export function bindDelete(statement: Delete, table: Table, context: BindContext): ChangeQuery {
  return inSessionZone(context, () => {
    const { rowId, scope, build } = matchedRows(statement, table, context);
    return withReturning({ columns: [rowId], build, namespace: scope.namespace }, statement.returning, scope.binding);
  });
}

/** Gives the id of each row to change, then every column with its new value. With FROM, an id may come more than once. */
export function bindUpdate(statement: Update, table: Table, context: BindContext): ChangeQuery {
  const { schema } = table;
  return inSessionZone(context, () => {
    const matched = matchedRows(statement, table, context);
    const { scope, others } = matched;
    const { binding } = scope;
    scope.clause = 'UPDATE';
    const assigned = bindAssignments(statement.assignments, schema, scope);
    const outputs = matched.target.all().map(({ name, expr: old }, place): Computed => {
      const expr = assigned.get(schema.columns[place]) ?? old;
      return { column: binding.columnFor(expr, name), expr };
    });
    const columns = outputs.map(({ column }) => column);
    const build = (): Plan => extend(attachAll(matched.build(), scope.attachments), outputs);
    const changed = querySource({ columns, build }, targetLabel(statement, table), binding).namespace;
    const namespace = others ? joinedNamespace(changed, others) : changed;
    return withReturning({ columns: [matched.rowId, ...columns], build, namespace }, statement.returning, binding);
  });
}

/** The rows that pass the WHERE of an UPDATE or a DELETE. */
interface MatchedRows {
  readonly rowId: ColumnExpr;
  /** The columns of the table that is changed, and those of the tables in FROM or USING. The scope has both. */
  readonly target: Namespace;
  readonly others: Namespace | undefined;
  readonly scope: Scope;
  readonly build: PlanBuilder;
}

function matchedRows(statement: Update | Delete, table: Table, context: BindContext): MatchedRows {
  const binding = new Binding(context);
  const rowId = binding.newColumn('rowId', BIGINT, true);
  const { namespace: target, build: scan } = tableSource(table, targetLabel(statement, table), binding, rowId);
  const from = statement.from && bindFrom(statement.from, { binding });
  if (from) checkLabelsDiffer(target, from.namespace);
  const scope = new Scope({ binding }, 'WHERE', from ? joinedNamespace(target, from.namespace) : target);
  const conditions = bindCondition(statement.where, scope);
  const needs = scope.takeAttachments();
  const build = (): Plan =>
    filter(attachAll(from ? join('inner', scan(), from.build(), []) : scan(), needs), conditions);
  return { rowId, target, others: from?.namespace, scope, build };
}

function insertedValues(
  { rows }: ValuesList,
  { columns: names, overriding }: Insert,
  schema: TableSchema,
  binding: Binding,
  numbering: Numbering | undefined,
): BoundQuery {
  const width = rows[0].length;
  const places = insertedPlaces(names, width, schema, rows[0][0] ?? {});
  const scope = new Scope({ binding }, 'VALUES');
  if (rows.length * schema.columns.length > MAX_INSERTED_VALUES) {
    const message = `INSERT ... VALUES fills at most ${MAX_INSERTED_VALUES} cells, defaults included; send it in parts`;
    throw errorAt(rows[0][0], 'limit', message);
  }
  const defaults = new Map<ColumnDefinition, Expr>();
  const defaultCell = (column: ColumnDefinition): Expr => {
    if (isIdentity(column)) return constant(numbering?.next(column) ?? column.identity.sequence.start, column.type);
    const expr = defaults.get(column) ?? defaultOf(column, binding);
    defaults.set(column, expr);
    return expr.kind === 'constant' ? expr : evaluateIfCheap(expr);
  };
  const bindCell = (node: Expression | undefined, column: ColumnDefinition): Expr => {
    if (!node || node.kind === 'default' || isOverridden(column, overriding)) return defaultCell(column);
    if (!overriding) checkTakesValue(column, node);
    const cell = settled(node, () => bindStored(node, column, scope));
    const countsInstead = column.identity?.kind === 'auto_increment' && cell.kind === 'constant' && cell.value === null;
    return countsInstead ? defaultCell(column) : cell;
  };
  const bindRow = (at: number): BoundRow => {
    const row = rows[at];
    checkRowLength(row, width);
    const cells = schema.columns.map((column) => {
      const place = places.get(column);
      return bindCell(place === undefined ? undefined : row[place], column);
    });
    return { cells, attachments: scope.takeAttachments() };
  };
  return rowsQuery(rows.length, bindRow, schema.columns, binding);
}

/** As in PostgreSQL, OVERRIDING USER VALUE does not reach a SERIAL column. */
function isOverridden({ identity }: ColumnDefinition, overriding: Insert['overriding']): boolean {
  return overriding === 'user' && identity !== undefined && identity.kind !== 'serial';
}

/** `places` has the columns that take their values from the query. */
function insertedQuery(
  { source, columns: names, overriding }: Insert,
  schema: TableSchema,
  binding: Binding,
): BoundQuery & { readonly places: ReadonlyMap<ColumnDefinition, number> } {
  const types = (names?.map((name) => findColumn(schema, name)) ?? schema.columns).map(({ type }) => type);
  const query = bindQueryIn(source, { binding }, types);
  const places = insertedPlaces(names, query.columns.length, schema, source);
  const targets = [...places.keys()];
  for (const column of targets) {
    if (!overriding) checkTakesValue(column, source);
    else if (isOverridden(column, overriding)) places.delete(column);
  }
  try {
    const stored = converted(query, (output, place) => assign(output, targets[place]), binding);
    const outputs = schema.columns.map((column) => {
      const expr = stored.columns[places.get(column) ?? -1] ?? defaultOf(column, binding);
      return { column: binding.columnFor(expr, column.name), expr };
    });
    return { places, columns: outputs.map(({ column }) => column), build: () => project(stored.build(), outputs) };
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

/** What the statement's expressions call the table that it writes. */
function targetLabel({ alias, table: name }: Insert | Update | Delete, table: Table): QualifiedName {
  return alias ?? { ...name, schema: fullNameOf({ kind: 'table', table }).schema };
}
