import { sum } from '../../../core/sum.js';
import { liveRows, type Table } from '../../../table/catalog.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindDelete, bindInsert, bindUpdate } from '../../bind/bind.js';
import type { BindContext } from '../../bind/context.js';
import type { Execution } from '../../exec/execute.js';
import type { Query } from '../../logical/plan.js';
import type { Delete, Insert, Update } from '../../parse/ast.js';
import type { SnapshotCatalog } from '../catalog.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';

export type ChangeStatement = Insert | Update | Delete;

/** A change, as a query for the rows that it removes (by row id, in the first column) and those that it adds. */
export interface Change {
  readonly kind: ChangeStatement['kind'];
  readonly table: Table;
  readonly query: Query;
}

export function bindChange(statement: ChangeStatement, context: BindContext & { catalog: SnapshotCatalog }): Change {
  const { kind } = statement;
  const table = context.catalog.table(statement.table);
  switch (kind) {
    case 'insert':
      return { kind, table, query: bindInsert(statement, table.schema, context) };
    case 'update':
      return { kind, table, query: bindUpdate(statement, table, context) };
    case 'delete':
      return { kind, table, query: bindDelete(statement, table, context) };
  }
}

export async function runChange(
  statement: ChangeStatement,
  scope: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  const change = bindChange(statement, scope);
  const { table, query } = change;
  if (statement.kind === 'insert' && query.plan.kind === 'values') {
    return done(await transaction.append(table.schema.name, query.plan.batch));
  }
  if (statement.kind === 'delete' && !statement.where) {
    transaction.truncate(table.schema.name);
    return done(sum(table.segments, liveRows));
  }
  const execution = scope.start(query);
  return done(await applyChange(change, execution, transaction), execution.stats);
}

/** Returns the number of rows affected. */
export function applyChange(change: Change, execution: Execution, transaction: Transaction): Promise<number> {
  const { name } = change.table.schema;
  switch (change.kind) {
    case 'insert':
      return transaction.append(name, execution.stream());
    case 'update':
      return transaction.replaceRows(name, execution.stream());
    case 'delete':
      return transaction.deleteRows(name, execution.stream());
  }
}
