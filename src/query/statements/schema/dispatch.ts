import type { Transaction } from '../../../table/transaction.js';
import type { StatementWith } from '../kinds.js';
import { done, type Outcome } from '../outcome.js';
import type { StatementScope } from '../scope.js';
import { createIndex, dropIndex, runAlterTable } from './alter.js';
import { setComment } from './comment.js';
import { createTableAs, runCreateTable, runCreateView, runDrop } from './define.js';
import { createSchema, dropSchema, renameSchema } from './schemas.js';
import { setCounter } from './set-counter.js';

export function runDefinition(
  statement: StatementWith<'define'>,
  scope: StatementScope,
  transaction: Transaction,
): Outcome | Promise<Outcome> {
  switch (statement.kind) {
    case 'createTable':
      return runCreateTable(statement, scope, transaction);
    case 'createTableAs':
      return createTableAs(statement, scope, transaction);
    case 'createView':
      return runCreateView(statement, scope, transaction);
    case 'createIndex':
      return createIndex(statement, scope, transaction);
    case 'dropTable':
    case 'dropView':
      return runDrop(statement, scope, transaction);
    case 'dropIndex':
      return dropIndex(statement, scope, transaction);
    case 'createSchema':
      return createSchema(statement, transaction);
    case 'dropSchema':
      return dropSchema(statement, transaction);
    case 'renameSchema':
      return renameSchema(statement, transaction);
    case 'setCounter':
      return setCounter(statement, scope, transaction);
    case 'comment':
      return setComment(statement, scope, transaction);
    case 'alterTable':
      return runAlterTable(statement, scope, transaction);
    case 'cancelJobs': {
      const { schema } = scope.catalog.table(statement.table);
      return done(transaction.cancelJobs(schema, statement.jobIds.length > 0 ? statement.jobIds : undefined));
    }
  }
}
