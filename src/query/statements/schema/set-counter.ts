import { BIGINT, type Field } from '../../../core/values/types.js';
import { addExact, type Exact } from '../../../core/values/values.js';
import { valueAt } from '../../../core/vectors/vector.js';
import { isTemporaryTable } from '../../../table/catalog.js';
import { requireColumn } from '../../../table/schema/rules.js';
import type { Transaction } from '../../../table/transaction.js';
import type { SetCounter } from '../../parse/ast.js';
import { TokenCursor } from '../../parse/cursor.js';
import { unsupported } from '../../parse/errors.js';
import { listing, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';

export function counterFields({ alias }: SetCounter): Field[] {
  return [{ name: alias, type: BIGINT }];
}

/** Restarts an identity column's counter, as ALTER COLUMN ... RESTART does. A NULL argument changes nothing. */
export async function setCounter(
  statement: SetCounter,
  scope: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  const { fields, batches, rowCount } = await scope.select(statement.query);
  if (rowCount > 1) throw unsupported(statement, 'setval for more than one row');
  const row = batches.find(({ length }) => length > 0);
  if (!row) return listing(counterFields(statement), []);
  const args = fields.map(({ type }, place) => valueAt(row.columns[place], 0, type));
  if (args.includes(null)) return listing(counterFields(statement), [[null]]);
  const [tableName, columnName, value, isUsed] = args;
  const cursor = new TokenCursor(String(tableName));
  const name = cursor.qualifiedName();
  if (cursor.token.kind !== 'end') throw cursor.unexpected('the end of the table name');
  const table = scope.catalog.table({ ...name, position: statement.position });
  if (isTemporaryTable(table))
    throw unsupported(statement, 'setval on a temporary table; use ALTER COLUMN ... RESTART');
  const column = requireColumn(table.schema, String(columnName));
  const step = isUsed ? (column.identity?.sequence.increment ?? 0) : 0;
  await transaction.alterTable(table.schema, {
    kind: 'restart',
    name: column.name,
    next: addExact(value as Exact, step),
  });
  return listing(counterFields(statement), [[value]]);
}
