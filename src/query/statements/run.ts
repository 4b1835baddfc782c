// Takes each kind of statement to the snapshot or the turn that it needs.

import { BitloomError } from '../../core/errors.js';
import type { Field, SqlType } from '../../core/values/types.js';
import { bindQuery } from '../bind/bind.js';
import type { Statement } from '../parse/ast.js';
import { runRead, runWrite } from './dispatch.js';
import { startStream } from './files/start-stream.js';
import { explainFields } from './inspect/explain-options.js';
import { explainsChange, locksRows, needs, type StatementWith } from './kinds.js';
import { done, type Outcome, type RowStream } from './outcome.js';
import { bindChange } from './rows/changes.js';
import { copyFrom } from './rows/copy.js';
import { QueryStream } from './rows/query-stream.js';
import { awaitTypeChanges } from './schema/type-changes.js';
import type { CallOptions, StatementScope } from './scope.js';
import type { Connection, WriteRequest } from './session/connection.js';
import { controlSession, controlTransaction } from './session/control.js';

export interface Description {
  /** Undefined where nothing in the statement gives the parameter a type. */
  readonly parameterTypes: readonly (SqlType | undefined)[];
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
    return connection.write(request, async (scope, transaction) => {
      const { runExplain } = await import('./inspect/explain.js');
      return runExplain(statement, scope, transaction);
    });
  }
  if (needs(statement, 'read')) {
    const read = (scope: StatementScope): Promise<Outcome> => withNotes(scope, runRead(statement, scope));
    return locksRows(statement) ? connection.write(request, read) : connection.read(request, read);
  }
  if (needs(statement, 'session')) return controlSession(connection, statement, options);
  if (needs(statement, 'transaction')) return controlTransaction(connection, statement);
  if (needs(statement, 'load')) {
    return connection.writeInBulk(request, (scope, transaction) => copyFrom(statement, scope, transaction));
  }
  if (needs(statement, 'write')) return write(connection, statement, request);
  if (needs(statement, 'maintain')) return vacuum(connection, statement, request);
  return define(connection, statement as StatementWith<'define'>, request);
}

function write(connection: Connection, statement: StatementWith<'write'>, request: WriteRequest): Promise<Outcome> {
  return connection.write(request, (scope, transaction) => withNotes(scope, runWrite(statement, scope, transaction)));
}

/** Adds the notes from the files that a statement read. */
async function withNotes(scope: StatementScope, running: Outcome | Promise<Outcome>): Promise<Outcome> {
  const outcome = await running;
  const { notes } = scope.files;
  return notes.length > 0 ? { ...outcome, notes } : outcome;
}

async function define(
  connection: Connection,
  statement: StatementWith<'define'>,
  request: WriteRequest,
): Promise<Outcome> {
  const inTransaction = connection.status !== 'idle';
  const { outcome, store } = await connection.write(request, async (scope, transaction) => {
    const { runDefinition } = await import('./schema/dispatch.js');
    const outcome = await withNotes(scope, runDefinition(statement, scope, transaction));
    // A job could start only at the commit, and the statements before that must see the new types.
    if (inTransaction) await transaction.convertNow(outcome.typeChanges ?? [], scope.call.signal);
    return { outcome, store: scope.store };
  });
  if (!inTransaction && outcome.typeChanges?.length)
    await awaitTypeChanges(store, connection.engine.closing, outcome.typeChanges, request.options.signal);
  return outcome;
}

export function streamQuery(
  connection: Connection,
  statement: Statement & { readonly kind: 'query' },
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<RowStream> {
  return connection.stream(requestFor(statement, parameters, options), async (scope, release) => {
    const execution = await startStream(statement.query, scope);
    return new QueryStream(execution.columns, execution, release, scope.files.notes);
  });
}

/** Binds a statement with its parameters unknown, and changes nothing. */
export function describeStatement(
  connection: Connection,
  statement: Statement,
  standIns: readonly unknown[],
  options: CallOptions,
): Description | Promise<Description> {
  const parameterTypes = new Array<SqlType | undefined>(statement.parameterCount).fill(undefined);
  if (needs(statement, 'session') || needs(statement, 'transaction')) return { parameterTypes, fields: [] };
  const parameters = parameterTypes.map(() => null);
  return connection.read({ options, parameters, onlyDescribes: true }, async (scope) => {
    // The values of a PIVOT may depend on the parameters, which are not known yet.
    const pivotValues = parameters.length === 0 ? scope.pivotValues : undefined;
    const context = {
      catalog: scope.catalog,
      files: scope.files,
      pivotValues,
      parameters: null,
      standIns,
      parameterTypes,
    };
    const inner = statement.kind === 'explain' ? statement.statement : statement;
    let fields: readonly Field[] = [];
    if (inner.kind === 'query') fields = bindQuery(inner.query, context).columns;
    else if (inner.kind === 'insert' || inner.kind === 'update' || inner.kind === 'delete')
      fields = bindChange(inner, context).query.returned;
    else if (inner.kind === 'createTableAs' || inner.kind === 'copyTo') bindQuery(inner.query, context);
    else if (inner.kind === 'setCounter') {
      bindQuery(inner.query, context);
      fields = (await import('./schema/set-counter.js')).counterFields(inner);
    } else if (needs(statement, 'read')) fields = (await runRead(statement, scope)).fields;
    return { parameterTypes, fields: statement.kind === 'explain' ? explainFields(statement) : fields };
  });
}

export function requestFor(statement: Statement, parameters: readonly unknown[], options: CallOptions): WriteRequest {
  const { parameterCount, hints } = statement;
  if (parameters.length === parameterCount) return { parameters, options, hints, target: statement };
  const wanted = `${parameterCount} parameter${parameterCount === 1 ? '' : 's'}`;
  throw new BitloomError('invalid', `the statement takes ${wanted}, not ${parameters.length}`, { sqlState: '08P01' });
}

async function vacuum(
  connection: Connection,
  { tables }: StatementWith<'maintain'>,
  request: WriteRequest,
): Promise<Outcome> {
  connection.requireNoTransaction('VACUUM');
  // The snapshot is released first, or it would keep the very files that VACUUM is to remove.
  const { names, store } = await connection.writeInBulk(request, ({ catalog, store }) => ({
    names: tables.map((name) => catalog.table(name).schema),
    store,
  }));
  for (const name of names.length > 0 ? names : [undefined]) {
    await store.vacuum(name, request.options.signal);
  }
  return done();
}
