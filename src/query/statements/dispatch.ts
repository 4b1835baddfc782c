import type { Transaction } from '../../table/transaction.js';
import {
  describeQuery,
  describeTable,
  showAllSettings,
  showCreateTable,
  showIndex,
  showJobs,
  showSetting,
  showTables,
} from './inspect/show.js';
import type { StatementWith } from './kinds.js';
import { done, type Outcome } from './outcome.js';
import { runChange } from './rows/changes.js';
import { copyTo } from './rows/copy.js';
import type { StatementScope } from './scope.js';

export function runRead(statement: StatementWith<'read'>, scope: StatementScope): Outcome | Promise<Outcome> {
  switch (statement.kind) {
    case 'query':
      scope.files.allowGuesses();
      return scope.select(statement.query);
    case 'explain':
      return import('./inspect/explain.js').then(({ runExplain }) => runExplain(statement, scope));
    case 'copyTo':
      return copyTo(statement, scope);
    case 'analyze':
      // Every segment is written with its statistics, so there is nothing to gather.
      for (const name of statement.tables) scope.catalog.table(name);
      return done();
    case 'describe':
      return describeTable(statement.table, scope);
    case 'describeQuery':
      return describeQuery(statement.query, scope);
    case 'showAll':
      return showAllSettings(scope.call.settings);
    case 'showCreateTable':
      return showCreateTable(statement.table, scope);
    case 'showIndex':
      return showIndex(statement.table, scope);
    case 'showJobs':
      return showJobs(statement, scope);
    case 'showSetting':
      return showSetting(statement.name, scope.call.settings, statement.position);
    case 'showTables':
      return showTables(scope);
  }
}

export function runWrite(
  statement: StatementWith<'write'>,
  scope: StatementScope,
  transaction: Transaction,
): Outcome | Promise<Outcome> {
  switch (statement.kind) {
    case 'insert':
    case 'update':
    case 'delete':
      return runChange(statement, scope, transaction);
    case 'truncate':
      for (const name of statement.tables)
        transaction.truncate(scope.catalog.table(name).schema, statement.restartIdentity);
      return done();
  }
}
