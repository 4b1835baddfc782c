// INSERT ... ON CONFLICT, as a left join of the proposed rows to the stored ones by the table's key.

import { sameName } from '../../../core/names.js';
import { quoteForMessage } from '../../../core/text/characters.js';
import { BIGINT } from '../../../core/values/types.js';
import { keyConstraintName, keyPlaces, NO_ROW_ID, type Table, type TableSchema } from '../../../table/catalog.js';
import type { ColumnExpr, Expr } from '../../expr/expr.js';
import { isNull } from '../../expr/predicates.js';
import { allOf, anyOf, constant, orElse } from '../../expr/trees.js';
import { filter, join, passThrough, project } from '../../logical/nodes.js';
import type { Computed, Plan, WindowCall } from '../../logical/plan.js';
import type { Alias, OnConflict } from '../../parse/ast.js';
import { errorAt } from '../../parse/errors.js';
import { type Attachment, attachAll } from '../attachments.js';
import type { Binding, BoundQuery } from '../binding.js';
import type { BindContext } from '../context.js';
import { findColumn, type Namespace, nameIndexOf } from '../namespace.js';
import { bindCondition } from '../relational/conditions.js';
import { querySource, tableSource } from '../relational/relations.js';
import { comparison } from '../scalar/comparisons.js';
import { Scope } from '../scope.js';
import { bindAssignments } from './assignments.js';
import type { ChangedRows } from './returning.js';

/** Up to this many ready rows have their keys sought one by one. What that finds is held outside the memory limit. */
const MAX_SOUGHT_KEYS = 1024;

const ZERO = constant(0, BIGINT);
const ONE = constant(1, BIGINT);

/**
 * Gives, for each row to write: how many rows (0 or 1) come next with the same key, which is an error; the id of the
 * row that it replaces, or `NO_ROW_ID`; and every column of the table. `proposed` has every column too.
 */
export function bindUpsert(
  proposed: BoundQuery,
  clause: OnConflict,
  target: { readonly table: Table; readonly label: Alias; readonly keepsOrder: boolean },
  binding: Binding,
): ChangedRows {
  const { table, label, keepsOrder } = target;
  const { schema } = table;
  checkConflictTarget(clause, schema);
  const { names } = nameIndexOf(schema);
  const rowId = binding.newColumn('rowId', BIGINT);
  const stored = tableSource(table, label, binding, rowId);
  for (const source of stored.namespace.sources) source.allowNulls();
  const storedAt = (place: number): Expr => stored.namespace.find(names[place].toLowerCase())[0].expr;
  const keys = keyPlaces(schema).map((place) => ({ place, fresh: proposed.columns[place], old: storedAt(place) }));
  const sameKey = keys.map(({ place, fresh, old }) =>
    comparison(fresh, schema.columns[place].nullable ? 'not distinct' : '=', old),
  );

  const windows: Attachment[] = [];
  const addWindow = (name: string, call: Pick<WindowCall, 'name' | 'partition' | 'frame'>): ColumnExpr => {
    const column = binding.newColumn(name, BIGINT, true);
    windows.push({ kind: 'window', column, args: [], order: [], ...call });
    return column;
  };
  const ordinal = keepsOrder ? addWindow('ordinal', { name: 'row_number', partition: [] }) : undefined;
  const partition = keys.map(({ fresh }) => fresh);
  const isNew = isNull(rowId);
  const excluded = querySource(proposed, { name: 'excluded' }, binding, names).namespace;
  const scope = new Scope({ binding }, 'ON CONFLICT', withQualifiedOnly(stored.namespace, excluded));

  const skipping = (): ConflictAction => {
    const isFirst = comparison(addWindow('copy', { name: 'row_number', partition }), '=', ONE);
    return { conditions: [isNew, isFirst], needs: [], repeats: ZERO, values: proposed.columns };
  };
  const updating = ({ assignments, where }: NonNullable<OnConflict['update']>): ConflictAction => {
    const conditions = where ? [anyOf([isNew, allOf(bindCondition(where, scope, false))])] : [];
    const needs = scope.takeAttachments();
    const assigned = scope.guarded(() => bindAssignments(assignments, schema, scope));
    const values = schema.columns.map((column, place): Expr => {
      const fresh = proposed.columns[place];
      const changed = assigned.get(column) ?? (schema.keyColumnIds.includes(column.id) ? fresh : storedAt(place));
      if (changed.kind === 'column' && changed.id === fresh.id) return fresh;
      return { kind: 'case', type: column.type, args: [isNew, fresh, changed] };
    });
    const repeats = addWindow('repeats', { name: 'count', partition, frame: { unit: 'rows', start: 1, end: 1 } });
    return { conditions, needs, repeats, values };
  };
  const { conditions, needs, repeats, values } = clause.update ? updating(clause.update) : skipping();

  const named = (expr: Expr, name: string): Computed => ({ column: binding.columnFor(expr, name), expr });
  const written = values.map((expr, place) => named(expr, names[place]));
  const outputs = [named(repeats, 'repeats'), named(orElse(rowId, NO_ROW_ID), 'replaced'), ...written];
  const build = (): Plan => {
    const input = proposed.build();
    const candidates = narrowed(stored.build(), input, binding.context);
    const joined = join('left', attachAll(input, windows), candidates, sameKey);
    const rows = attachAll(filter(attachAll(joined, needs), conditions), scope.attachments);
    return project(rows, ordinal ? [...outputs, passThrough(ordinal)] : outputs);
  };
  return {
    columns: outputs.map(({ column }) => column),
    build,
    namespace: querySource({ columns: written.map(({ column }) => column), build }, label, binding, names).namespace,
    order: ordinal && { expr: ordinal, descending: false, nullsFirst: false },
  };
}

/** What DO NOTHING or DO UPDATE makes of the joined rows. */
interface ConflictAction {
  /** Which of them are written. */
  readonly conditions: readonly Expr[];
  /** What the conditions need joined. */
  readonly needs: readonly Attachment[];
  readonly repeats: Expr;
  readonly values: readonly Expr[];
}

/** A bare name means a column of `main`. */
function withQualifiedOnly(main: Namespace, other: Namespace): Namespace {
  return {
    sources: [...main.sources, ...other.sources],
    find: (key) => main.find(key),
    all: () => main.all(),
    names: () => main.names(),
  };
}

/**
 * Narrows the stored side to the rows with the proposed keys. For a few constant rows, seeking those costs less than
 * even planning a scan. The first column is the row id.
 */
function narrowed(scan: Plan, proposed: Plan, context: BindContext): Plan {
  if (scan.kind !== 'scan' || proposed.kind !== 'values' || proposed.batch.length > MAX_SOUGHT_KEYS) return scan;
  const sources = scan.columns.flatMap(({ source }) => (source === 'rowId' ? [] : [source]));
  const batch = context.rowsWithKeys?.(scan.table, proposed.batch, sources);
  return batch ? { kind: 'values', inputs: [], columns: scan.columns.map(({ column }) => column), batch } : scan;
}

/** A table has one key, so all that the clause can do is name it rightly. */
function checkConflictTarget(clause: OnConflict, schema: TableSchema): void {
  const { columns, constraint } = clause;
  const table = quoteForMessage(schema.name);
  if (schema.model === 'duplicate') {
    const message = `ON CONFLICT needs a PRIMARY KEY, UNIQUE KEY or AGGREGATE KEY, and table ${table} has none`;
    throw errorAt(clause, 'invalid', message, '42P10');
  }
  const keyName = keyConstraintName(schema);
  if (constraint && !sameName(constraint.name, keyName)) {
    const message = `table ${table} has no constraint ${quoteForMessage(constraint.name)}; its key is ${quoteForMessage(keyName)}`;
    throw errorAt(constraint, 'not_found', message, '42704');
  }
  if (!columns) return;
  const named = new Set(columns.map((name) => findColumn(schema, name).id));
  if (named.size === schema.keyColumnIds.length && schema.keyColumnIds.every((id) => named.has(id))) return;
  const key = keyPlaces(schema).map((place) => quoteForMessage(schema.columns[place].name));
  throw errorAt(columns[0], 'invalid', `ON CONFLICT must name the key of table ${table}: ${key.join(', ')}`, '42P10');
}
