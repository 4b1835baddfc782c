import { sum } from '../../../core/sum.js';
import type { Batch } from '../../../core/vectors/vector.js';
import { liveRows, type Table } from '../../../table/catalog.js';
import type { Transaction } from '../../../table/transaction.js';
import { bindDelete, bindInsert, bindUpdate, type ChangeQuery, type Numbering } from '../../bind/bind.js';
import type { BindContext } from '../../bind/context.js';
import type { Execution } from '../../exec/execute.js';
import type { Delete, Insert, Update } from '../../parse/ast.js';
import type { SnapshotCatalog } from '../catalog.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';
import { firstMatches, ReturnedRows, refusingRepeats } from './changed-rows.js';
import { numberedRows, numberingFor } from './numbering.js';

export type ChangeStatement = Insert | Update | Delete;

/** A change, as a query for the rows that it removes, by row id, and those that it adds. */
export interface Change {
  readonly kind: ChangeStatement['kind'] | 'upsert';
  readonly table: Table;
  readonly query: ChangeQuery;
  /** Whether the query may give a stored row more than once. */
  readonly isJoined?: boolean;
}

export function bindChange(
  statement: ChangeStatement,
  context: BindContext & { catalog: SnapshotCatalog },
  numbering?: Numbering,
): Change {
  const { kind } = statement;
  const table = context.catalog.table(statement.table);
  switch (kind) {
    case 'insert':
      return {
        kind: statement.onConflict ? 'upsert' : kind,
        table,
        query: bindInsert(statement, table, context, numbering),
      };
    case 'update':
      return { kind, table, query: bindUpdate(statement, table, context), isJoined: Boolean(statement.from) };
    case 'delete':
      return { kind, table, query: bindDelete(statement, table, context), isJoined: Boolean(statement.from) };
  }
}

export async function runChange(
  statement: ChangeStatement,
  scope: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  const isPlainInsert = statement.kind === 'insert' && !statement.onConflict && !statement.returning;
  const numbered = isPlainInsert && numberedRows(statement, scope);
  if (numbered) return done(await transaction.append(numbered.table.schema, numbered.rows), numbered.execution.stats);
  const change = bindChange(
    statement,
    scope,
    statement.kind === 'insert' ? await numberingFor(statement, scope) : undefined,
  );
  const { table, query } = change;
  if (change.kind === 'insert' && query.plan.kind === 'values') {
    return done(await transaction.append(table.schema, query.plan.batch));
  }
  if (statement.kind === 'delete' && !(statement.where || statement.from || statement.returning)) {
    transaction.truncate(table.schema);
    return done(sum(table.segments, liveRows));
  }
  return applyChange(change, scope.start(query), transaction);
}

export async function applyChange(change: Change, execution: Execution, transaction: Transaction): Promise<Outcome> {
  const fields = change.query.returned;
  const returned = new ReturnedRows(fields.length, transaction.pool.context.memory);
  try {
    const rows = change.isJoined ? firstMatches(execution.stream()) : execution.stream();
    const rowCount = await writeRows(change, returned.takeFrom(rows), transaction);
    return { fields, batches: returned.batches, rowCount, stats: execution.stats };
  } finally {
    returned.release();
  }
}

/** Returns the number of rows affected. */
function writeRows({ kind, table }: Change, rows: AsyncIterable<Batch>, transaction: Transaction): Promise<number> {
  const { schema } = table;
  switch (kind) {
    case 'insert':
      return transaction.append(schema, rows);
    case 'upsert':
      return transaction.replaceRows(schema, refusingRepeats(rows, schema));
    case 'update':
      return transaction.replaceRows(schema, rows);
    case 'delete':
      return transaction.deleteRows(schema, rows);
  }
}
