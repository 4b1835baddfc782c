// The statements that touch only a session's own state: its settings, and its transaction.

import { BitloomError } from '../../../core/errors.js';
import type { SetSetting } from '../../parse/ast.js';
import { unsupported } from '../../parse/errors.js';
import { commandOf, type StatementWith } from '../kinds.js';
import { done, type Outcome } from '../outcome.js';
import type { CallOptions } from '../scope.js';
import type { Connection } from './connection.js';
import { isOfTransaction } from './settings.js';

export function controlSession(
  connection: Connection,
  statement: StatementWith<'session'>,
  { deallocate }: CallOptions,
): Outcome | Promise<Outcome> {
  connection.requireNotFailed();
  switch (statement.kind) {
    case 'set':
      applySetting(connection, statement);
      return done();
    case 'resetAll':
      connection.options.settings.reset();
      connection.settings.reset();
      return done();
    case 'discardAll':
      connection.requireNoTransaction(commandOf(statement));
      if (connection.temporary.areLent) {
        const message = 'DISCARD ALL cannot drop temporary tables while a transaction() of their session runs';
        throw new BitloomError('conflict', message, { sqlState: '55006' });
      }
      connection.settings.reset();
      connection.locks.releaseAll('session');
      deallocate?.();
      return connection.temporary.discard().then(() => done());
    case 'deallocateAll':
      deallocate?.();
      return done();
    case 'deallocate':
      (deallocate ?? noSuchStatement)(statement.name);
      return done();
    case 'declare':
    case 'fetch':
    case 'move':
    case 'close':
    case 'prepare':
    case 'execute':
      throw unsupported(statement, `${commandOf(statement)} except over the PostgreSQL protocol`);
    // Connection pools send these. The engine keeps no cursor by name and listens to no channel, so it has none to drop.
    case 'closeAll':
    case 'unlisten':
      return done();
  }
}

export async function controlTransaction(
  connection: Connection,
  statement: StatementWith<'transaction'>,
): Promise<Outcome> {
  const command = commandOf(statement);
  const rolledBack = { ...done(), command: 'ROLLBACK' };
  switch (statement.kind) {
    case 'begin': {
      connection.requireNotFailed();
      requireSession(connection, command);
      const { settings } = connection.begin();
      if (statement.readOnly) settings.set({ name: 'transaction_read_only', value: 'on' });
      if (statement.isolation) settings.set({ name: 'transaction_isolation', value: statement.isolation });
      return done();
    }
    case 'commit':
      requireSession(connection, command);
      return (await connection.commit()) ? done() : rolledBack;
    case 'rollback':
      requireSession(connection, command);
      connection.rollback();
      return rolledBack;
    case 'savepoint':
      connection.requireNotFailed();
      connection.requireTransaction(command).save(statement.name);
      return done();
    case 'release':
      connection.requireNotFailed();
      connection.requireTransaction(command).release(statement.name);
      return done();
    case 'rollbackTo':
      connection.requireTransaction(command).rollbackTo(statement.name);
      return rolledBack;
  }
}

function noSuchStatement(name: string): never {
  throw new BitloomError('not_found', `prepared statement "${name}" does not exist`, { sqlState: '26000' });
}

export function applySetting(connection: Connection, setting: SetSetting): void {
  const inTransaction = connection.status !== 'idle';
  const local = setting.local || isOfTransaction(setting.name);
  if (local && !inTransaction) {
    throw new BitloomError('invalid', `${setting.name} is set for a transaction, but none is open`, {
      sqlState: '25P01',
    });
  }
  if (inTransaction) connection.settings.set(setting);
  if (!local) connection.options.settings.set(setting);
}

export function requireSession({ options: { role } }: Connection, command: string): void {
  if (role === 'session') return;
  const advice =
    role === 'shared'
      ? 'cannot run on the database itself; use db.transaction() or db.session()'
      : 'cannot run inside transaction(); return to commit, or throw to roll back';
  throw new BitloomError('invalid', `${command} ${advice}`);
}
