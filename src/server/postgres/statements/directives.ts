// The statements that the server carries out itself, since they concern its portals, statements and binary forms.
import {
  BitloomError,
  type CallOptions,
  type Directive,
  type PreparedStatement,
  type Session,
} from '../../../api/index.js';
import { NO_ROWS, ResultColumn } from '../../../api/results/result-column.js';
import { locksForTransaction, runSessionCalls } from '../session-calls.js';
import { binaryCopyAsText, sendBinaryCopy } from '../values/binary-copy.js';
import { wireType } from '../values/types.js';
import type { Channel } from '../wire/channel.js';
import { type Action, type Answer, engineAction, finished } from './action.js';
import { receiveCopy } from './copy.js';
import { fetchFrom, HeldCursor } from './cursors.js';
import { Portal } from './portal.js';
import type { Registry } from './registry.js';
import { ClientStatement } from './statement.js';

type Of<Kind extends Directive['kind']> = Directive & { readonly kind: Kind };

/** What one connection has. */
export interface Belongings {
  readonly channel: Channel;
  readonly session: Session;
  readonly statements: Registry<ClientStatement>;
  readonly portals: Registry<Portal>;
}

/** `sql` is all the text that the statement came in. */
export function actionFor(prepared: PreparedStatement, sql: string, belongings: Belongings): Action {
  const { directive } = prepared;
  const plain = engineAction(prepared);
  if (!directive) return plain;
  if (directive.kind === 'execute') return new NamedExecution(directive, plain, belongings.statements);
  const { channel, session, portals, statements } = belongings;
  const action = (open: Action['open'], describe = plain.describe): Action => ({
    ...plain,
    isQuery: false,
    describe,
    // The engine has the error for a statement in a failed transaction.
    open: (parameters, options) => (session.transactionStatus === 'failed' ? plain.open : open)(parameters, options),
  });

  switch (directive.kind) {
    case 'declare':
      return action(
        (parameters, options) => declare(directive, sql, belongings, parameters, options),
        async (parameters, options) => ({ ...(await directive.query.describe(parameters, options)), ...NO_COLUMNS }),
      );
    case 'fetch':
    case 'move':
      return action(
        (_, options) => fetchFrom(portals.get(directive.name), directive, options),
        async (_, options) => {
          const fetches = directive.kind === 'fetch';
          const { columns, labels } = fetches ? await cursorShape(portals.get(directive.name), options) : NO_COLUMNS;
          return { parameters: [], columns, labels };
        },
      );
    case 'close':
      return action(async () => {
        const portal = portals.get(directive.name);
        portals.remove(directive.name);
        await portal.close();
        return finished(plain.command);
      });
    case 'prepare':
      return action(async (_, options) => {
        const oids = directive.types.map((type) => wireType(type).oid);
        const statement = new ClientStatement(sql, actionFor(directive.statement, sql, belongings), oids);
        await statement.describe(options);
        statements.add(directive.name, statement, sql.length);
        return finished(plain.command);
      });
    case 'binaryCopyTo':
      return action(async (parameters, options) => {
        const answer = await engineAction(directive.query).open(parameters, options);
        return finished('COPY', await sendBinaryCopy(channel, answer, options.signal).finally(() => answer.close()));
      });
    case 'binaryCopyFrom':
      return action(async (parameters, options) => {
        const shape = await directive.columns.describe(parameters, options);
        const copyIn = (count: number): AsyncIterable<Uint8Array> =>
          binaryCopyAsText(receiveCopy(channel, count, options.signal, 'binary'), shape);
        return engineAction(directive.load).open(parameters, { ...options, copyIn });
      });
    case 'sessionCalls': {
      const calls = action(async (parameters, options) => {
        const { columns, labels } = await plain.describe(parameters, options);
        const row = await runSessionCalls(directive.steps, session, parameters, options);
        const values = row.map((text, at) => ResultColumn.of(text, columns[at].type, session.setting('timezone')));
        const unsent = [{ columns: values, start: 0, length: 1 }];
        return { ...finished('SELECT'), columns, labels, take: async () => unsent.pop() ?? NO_ROWS };
      });
      return { ...calls, writes: locksForTransaction(directive.steps) };
    }
  }
}

const NO_COLUMNS = { columns: [], labels: [] };

/** Only a query's portal can be fetched from. That also keeps the portal of a FETCH from describing itself. */
async function cursorShape(portal: Portal, options: CallOptions): ReturnType<Portal['shape']> {
  return portal.statement.isQuery ? portal.shape(options) : NO_COLUMNS;
}

async function declare(
  { name, hold, query }: Of<'declare'>,
  sql: string,
  { session, portals }: Belongings,
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<Answer> {
  if (!hold && session.transactionStatus === 'idle') {
    const message = 'DECLARE CURSOR can only be used inside a transaction, unless it is WITH HOLD';
    throw new BitloomError('invalid', message, { sqlState: '25P01' });
  }
  const statement = new ClientStatement(sql, engineAction(query));
  const portal = hold ? new HeldCursor(statement, parameters) : new Portal(statement, parameters, []);
  portals.add(name, portal, sql.length);
  // This opens it, so that it reads the tables as they are now.
  await portal.shape(options);
  return finished('DECLARE CURSOR');
}

/** EXECUTE. It is whatever the statement of its name is at the time. */
class NamedExecution implements Action {
  readonly parameterCount: number;
  readonly isQuery = false;
  private readonly directive: Of<'execute'>;
  private readonly statements: Registry<ClientStatement>;

  constructor(directive: Of<'execute'>, { parameterCount }: Action, statements: Registry<ClientStatement>) {
    this.directive = directive;
    this.parameterCount = parameterCount;
    this.statements = statements;
  }

  get command(): string {
    return this.target().action.command;
  }

  get writes(): boolean {
    return this.target().action.writes;
  }

  async describe(standIns: readonly unknown[], options: CallOptions): ReturnType<Action['describe']> {
    const { columns, labels } = await this.target().statement.describe(options);
    const { parameters = [] } = (await this.directive.args?.describe(standIns, options)) ?? {};
    return { parameters, columns, labels };
  }

  async open(parameters: readonly unknown[], options: CallOptions): Promise<Answer> {
    const { statement, action } = this.target();
    const args = await this.directive.args?.query(parameters, options);
    const oids = args?.columns.map(({ type }) => wireType(type).oid) ?? [];
    return action.open(statement.argumentsOf(args?.textRows()[0] ?? [], oids), options);
  }

  private target(): { statement: ClientStatement; action: Action } {
    const statement = this.statements.get(this.directive.name);
    const { action } = statement;
    if (action && !(action instanceof NamedExecution)) return { statement, action };
    throw new BitloomError('unsupported', 'EXECUTE of an empty statement or of another EXECUTE is not supported');
  }
}
