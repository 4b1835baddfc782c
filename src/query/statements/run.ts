// Takes each kind of statement to the snapshot or the turn that it needs.

import { BitloomError } from '../../core/errors.js';
import type { Field } from '../../core/types.js';
import { bindQuery } from '../bind/bind.js';
import type { ParameterType } from '../bind/context.js';
import type { SetSetting, Statement } from '../parse/ast.js';
import { runRead, runWrite } from './dispatch.js';
import { EXPLAIN_FIELDS, runExplain } from './inspect/explain.js';
import { commandOf, explainsChange, needs, type StatementWith } from './kinds.js';
import { done, type Outcome, type RowStream } from './outcome.js';
import { bindChange } from './rows/changes.js';
import { copyFrom } from './rows/copy.js';
import { QueryStream } from './rows/query-stream.js';
import { awaitTypeChanges } from './schema/type-changes.js';
import type { CallOptions } from './scope.js';
import type { Connection, Request } from './session/connection.js';
import { isOfTransaction } from './session/settings.js';

export interface Description {
  /** Undefined where nothing in the statement gives the parameter a type. */
  readonly parameterTypes: readonly (ParameterType | undefined)[];
  readonly fields: readonly Field[];
}

export function runStatement(
  connection: Connection,
  statement: Statement,
  parameters: readonly unknown[],
  options: CallOptions,
): Outcome | Promise<Outcome> {
  const request = requestFor(statement, parameters, options);
  if (explainsChange(statement)) {
    return connection.write(request, (scope, transaction) => runExplain(statement, scope, transaction));
  }
  if (needs(statement, 'read')) return connection.read(request, (scope) => runRead(statement, scope));
  if (needs(statement, 'session')) return control(connection, statement, options);
  if (needs(statement, 'load')) {
    return connection.writeInBulk(request, (scope, transaction) => copyFrom(statement, scope, transaction));
  }
  if (needs(statement, 'write')) {
    return connection.write(request, (scope, transaction) => runWrite(statement, scope, transaction));
  }
  connection.requireNoTransaction(statement.kind === 'createTableAs' ? 'CREATE TABLE' : commandOf(statement));
  if (needs(statement, 'maintain')) return vacuum(connection, statement, request);
  return define(connection, statement as StatementWith<'define'>, request);
}

async function define(connection: Connection, statement: StatementWith<'define'>, request: Request): Promise<Outcome> {
  const outcome = await connection.write(request, (scope, transaction) => runWrite(statement, scope, transaction));
  if (outcome.typeChanges?.length)
    await awaitTypeChanges(connection.engine, outcome.typeChanges, request.options.signal);
  return outcome;
}

export function streamQuery(
  connection: Connection,
  statement: Statement & { readonly kind: 'query' },
  parameters: readonly unknown[],
  options: CallOptions,
): RowStream {
  return connection.stream(requestFor(statement, parameters, options), (scope, release) => {
    const bound = bindQuery(statement.query, scope);
    return new QueryStream(bound.columns, scope.start(bound), release);
  });
}

/** Binds a statement with its parameters unknown, and changes nothing. */
export function describeStatement(
  connection: Connection,
  statement: Statement,
  standIns: readonly unknown[],
): Description | Promise<Description> {
  const parameterTypes = new Array<ParameterType | undefined>(statement.parameterCount).fill(undefined);
  if (needs(statement, 'session')) return { parameterTypes, fields: [] };
  const parameters = parameterTypes.map(() => null);
  return connection.read({ options: {}, parameters }, async (scope) => {
    const context = { catalog: scope.catalog, parameters: null, standIns, parameterTypes };
    const inner = statement.kind === 'explain' ? statement.statement : statement;
    let fields: readonly Field[] = [];
    if (inner.kind === 'query') fields = bindQuery(inner.query, context).columns;
    else if (inner.kind === 'insert' || inner.kind === 'update' || inner.kind === 'delete') bindChange(inner, context);
    else if (inner.kind === 'createTableAs' || inner.kind === 'copyTo') bindQuery(inner.query, context);
    else if (needs(statement, 'read')) fields = (await runRead(statement, scope)).fields;
    return { parameterTypes, fields: statement.kind === 'explain' ? EXPLAIN_FIELDS : fields };
  });
}

export function requestFor(
  { parameterCount, hints }: Statement,
  parameters: readonly unknown[],
  options: CallOptions,
): Request {
  if (parameters.length === parameterCount) return { parameters, options, hints };
  const wanted = `${parameterCount} parameter${parameterCount === 1 ? '' : 's'}`;
  throw new BitloomError('invalid', `the statement takes ${wanted}, not ${parameters.length}`, { sqlState: '08P01' });
}

async function control(
  connection: Connection,
  statement: StatementWith<'session'>,
  options: CallOptions,
): Promise<Outcome> {
  if (statement.kind !== 'commit' && statement.kind !== 'rollback') connection.requireNotFailed();
  if (statement.kind === 'set') applySetting(connection, statement);
  else if (statement.kind === 'resetAll') {
    connection.options.settings.reset();
    connection.settings.reset();
  } else if (statement.kind === 'discardAll') {
    connection.requireNoTransaction(commandOf(statement));
    connection.settings.reset();
    options.deallocate?.();
  } else if (statement.kind === 'deallocateAll') options.deallocate?.();
  else if (statement.kind === 'deallocate') (options.deallocate ?? noSuchStatement)(statement.name);
  else {
    requireSession(connection, commandOf(statement));
    if (statement.kind === 'begin') {
      const { settings } = connection.begin();
      if (statement.readOnly) settings.set({ name: 'transaction_read_only', value: 'on' });
      if (statement.isolation) settings.set({ name: 'transaction_isolation', value: statement.isolation });
    } else if (statement.kind === 'rollback') connection.rollback();
    else if (!(await connection.commit())) return { ...done(), command: 'ROLLBACK' };
  }
  return done();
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

function requireSession({ options: { role } }: Connection, command: string): void {
  if (role === 'session') return;
  const advice =
    role === 'shared'
      ? 'cannot run on the database itself; use db.transaction() or db.session()'
      : 'cannot run inside transaction(); return to commit, or throw to roll back';
  throw new BitloomError('invalid', `${command} ${advice}`);
}

async function vacuum(
  connection: Connection,
  { tables }: StatementWith<'maintain'>,
  request: Request,
): Promise<Outcome> {
  // The snapshot is released first, or it would keep the very files that VACUUM is to remove.
  const names = await connection.writeInBulk(request, ({ catalog }) =>
    tables.map((name) => catalog.table(name).schema.name),
  );
  for (const name of names.length > 0 ? names : [undefined]) {
    await connection.engine.store.vacuum(name, request.options.signal);
  }
  return done();
}
