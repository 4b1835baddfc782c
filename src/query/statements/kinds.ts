import type { Statement } from '../parse/ast.js';
import { explainOptions } from './inspect/explain-options.js';

/**
 * What a statement needs. 'session' touches only the session's settings and 'transaction' only its transaction. 'read'
 * needs a snapshot, and 'write' the writer's turn. So does 'define', which may also leave work to a job. 'load' and
 * 'maintain' take turns as they need them, the latter outside any transaction.
 */
export type Access = 'session' | 'transaction' | 'read' | 'write' | 'load' | 'define' | 'maintain';

/** Each kind's access, and its command tag as PostgreSQL spells it. */
const KINDS = {
  set: ['session', 'SET'],
  resetAll: ['session', 'RESET'],
  deallocate: ['session', 'DEALLOCATE'],
  deallocateAll: ['session', 'DEALLOCATE ALL'],
  discardAll: ['session', 'DISCARD ALL'],
  declare: ['session', 'DECLARE CURSOR'],
  fetch: ['session', 'FETCH'],
  move: ['session', 'MOVE'],
  close: ['session', 'CLOSE CURSOR'],
  prepare: ['session', 'PREPARE'],
  execute: ['session', 'EXECUTE'],
  closeAll: ['session', 'CLOSE CURSOR ALL'],
  unlisten: ['session', 'UNLISTEN'],
  savepoint: ['transaction', 'SAVEPOINT'],
  release: ['transaction', 'RELEASE'],
  rollbackTo: ['transaction', 'ROLLBACK TO SAVEPOINT'],
  begin: ['transaction', 'BEGIN'],
  commit: ['transaction', 'COMMIT'],
  rollback: ['transaction', 'ROLLBACK'],
  query: ['read', 'SELECT'],
  explain: ['read', 'EXPLAIN'],
  copyTo: ['read', 'COPY'],
  analyze: ['read', 'ANALYZE'],
  describe: ['read', 'SHOW'],
  describeQuery: ['read', 'SHOW'],
  showAll: ['read', 'SHOW'],
  showCreateTable: ['read', 'SHOW'],
  showIndex: ['read', 'SHOW'],
  showJobs: ['read', 'SHOW'],
  showSetting: ['read', 'SHOW'],
  showTables: ['read', 'SHOW'],
  insert: ['write', 'INSERT'],
  update: ['write', 'UPDATE'],
  delete: ['write', 'DELETE'],
  truncate: ['write', 'TRUNCATE TABLE'],
  copyFrom: ['load', 'COPY'],
  createTable: ['define', 'CREATE TABLE'],
  createTableAs: ['define', 'SELECT'],
  createView: ['define', 'CREATE VIEW'],
  createIndex: ['define', 'CREATE INDEX'],
  createSchema: ['define', 'CREATE SCHEMA'],
  dropSchema: ['define', 'DROP SCHEMA'],
  renameSchema: ['define', 'ALTER SCHEMA'],
  dropTable: ['define', 'DROP TABLE'],
  dropView: ['define', 'DROP VIEW'],
  dropIndex: ['define', 'DROP INDEX'],
  comment: ['define', 'COMMENT'],
  alterTable: ['define', 'ALTER TABLE'],
  setCounter: ['define', 'SELECT'],
  cancelJobs: ['define', 'CANCEL ALTER TABLE'],
  vacuum: ['maintain', 'VACUUM'],
} as const satisfies Record<Statement['kind'], readonly [Access, string]>;

type Kind = keyof typeof KINDS;
type KindsWith<A extends Access> = { [K in Kind]: (typeof KINDS)[K][0] extends A ? K : never }[Kind];

export type StatementWith<A extends Access> = Statement & { readonly kind: KindsWith<A> };

export function needs<A extends Access>(statement: Statement, access: A): statement is StatementWith<A> {
  return KINDS[statement.kind][0] === access;
}

export function commandOf(statement: Statement): string {
  return KINDS[statement.kind][1];
}

/** EXPLAIN ANALYZE of a change carries the change out. */
export function explainsChange(statement: Statement): statement is Statement & { readonly kind: 'explain' } {
  return statement.kind === 'explain' && statement.statement.kind !== 'query' && explainOptions(statement).analyze;
}

export function locksRows(statement: Statement): boolean {
  return statement.kind === 'query' && statement.locksRows === true;
}

export function isSilentChange(statement: Statement): boolean {
  const isChange = statement.kind === 'insert' || statement.kind === 'update' || statement.kind === 'delete';
  return isChange && statement.returning === undefined;
}

export function writes(statement: Statement): boolean {
  if (locksRows(statement)) return true;
  const [access] = KINDS[statement.kind];
  return (access !== 'session' && access !== 'transaction' && access !== 'read') || explainsChange(statement);
}
