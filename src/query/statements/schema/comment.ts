import type { Transaction } from '../../../table/transaction.js';
import { findColumn } from '../../bind/bind.js';
import type { Comment } from '../../parse/ast.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';

export async function setComment(
  { table, column, comment }: Comment,
  { catalog }: StatementScope,
  transaction: Transaction,
): Promise<Outcome> {
  const { schema } = catalog.table(table);
  const name = column && findColumn(schema, column).name;
  await transaction.alterTable(schema, { kind: 'setComment', column: name, comment });
  return done();
}
