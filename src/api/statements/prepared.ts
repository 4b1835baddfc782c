import type { RecordBatch } from 'apache-arrow';
import { catalogTypeName, typeName } from '../../core/values/types.js';
import type { Statement } from '../../query/parse/ast.js';
import { parse } from '../../query/parse/parse.js';
import { commandOf, isSilentChange, writes } from '../../query/statements/kinds.js';
import { describeStatement, runStatement, streamQuery } from '../../query/statements/run.js';
import type { CallOptions } from '../../query/statements/scope.js';
import type { Connection } from '../../query/statements/session/connection.js';
import { checkList, checkOptions, checkText, invalid } from '../arguments.js';
import { Cursor } from '../results/cursor.js';
import { type Column, columnsOf, Result } from '../results/result.js';
import type { Row } from '../results/row-objects.js';
import { type DirectiveOf, directiveOf } from './directives.js';

export interface StatementDescription {
  /** Each parameter's SQL type, such as 'INT' or 'TEXT[]', or null if nothing in the statement gives it one. */
  readonly parameters: readonly (string | null)[];
  readonly columns: readonly Column[];
  /** The columns' names with no suffix on repeats. */
  readonly labels: readonly string[];
}

export type Directive = DirectiveOf<PreparedStatement>;

export const NO_PARAMETERS: readonly unknown[] = [];
export const NO_OPTIONS = {};

const CALL_OPTIONS = ['signal', 'onBusy', 'onProgress', 'copyIn', 'copyOut', 'deallocate'];

/** A parsed statement. Each run plans it afresh, for its parameters and the tables as they then are. */
export class PreparedStatement {
  readonly #connection: Connection;
  readonly #statement: Statement;

  constructor(connection: Connection, statement: Statement) {
    this.#connection = connection;
    this.#statement = statement;
  }

  get command(): string {
    return commandOf(this.#statement);
  }

  /** Whether it needs a writable database. */
  get writes(): boolean {
    return writes(this.#statement);
  }

  /** Whether it is an INSERT, UPDATE or DELETE with no RETURNING. */
  get isSilentChange(): boolean {
    return isSilentChange(this.#statement);
  }

  get parameterCount(): number {
    return this.#statement.parameterCount;
  }

  /** For a server: the parts of a statement that it must carry out itself, such as FETCH. */
  get directive(): Directive | undefined {
    return directiveOf(this.#statement, (part) => new PreparedStatement(this.#connection, part));
  }

  query<R = Row>(parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): Promise<Result<R>> {
    return this.#connection.call(() => runAll(this.#connection, [this.#statement], parameters, options));
  }

  cursor(parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): Promise<Cursor> {
    return this.#connection.call(() => openCursor(this.#connection, this.#statement, parameters, options));
  }

  async *stream(parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): AsyncGenerator<RecordBatch> {
    yield* (await this.cursor(parameters, options)).recordBatches();
  }

  /** The types of the parameters and of the result, found without running the statement. A `typedValue` fixes one. */
  describe(parameters = NO_PARAMETERS, options: CallOptions = NO_OPTIONS): Promise<StatementDescription> {
    return this.#connection.call(async () => {
      checkCall(parameters, options);
      const { parameterTypes, fields } = await describeStatement(
        this.#connection,
        this.#statement,
        parameters,
        options,
      );
      return {
        parameters: parameterTypes.map((type) => (type ? (catalogTypeName(type) ?? typeName(type)) : null)),
        columns: columnsOf(fields),
        labels: fields.map(({ name }) => name),
      };
    });
  }
}

export function parseAll(sql: string): Statement[] {
  checkText(sql, 'the SQL');
  return parse(sql);
}

/** One statement or more. */
export function parseSome(sql: string): Statement[] {
  const statements = parseAll(sql);
  if (statements.length === 0) throw invalid('the SQL holds no statement');
  return statements;
}

export function parseOne(sql: string): Statement {
  const statements = parseSome(sql);
  if (statements.length > 1) throw invalid(`one statement was expected, but the SQL holds ${statements.length}`);
  return statements[0];
}

/** Gives the last statement's result. */
export async function runAll<R>(
  connection: Connection,
  statements: readonly Statement[],
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<Result<R>> {
  checkCall(parameters, options);
  const last = statements.length - 1;
  if (last > 0 && parameters.length > 0) throw invalid('parameters can be given for one statement only');
  for (let at = 0; at < last; at++) await runStatement(connection, statements[at], parameters, options);
  const outcome = await runStatement(connection, statements[last], parameters, options);
  return new Result(commandOf(statements[last]), outcome, connection.timeZone);
}

export async function openCursor(
  connection: Connection,
  statement: Statement,
  parameters: readonly unknown[],
  options: CallOptions,
): Promise<Cursor> {
  checkCall(parameters, options);
  const source =
    statement.kind === 'query' && !statement.locksRows
      ? await streamQuery(connection, statement, parameters, options)
      : await runStatement(connection, statement, parameters, options);
  return new Cursor(commandOf(statement), source, connection.engine.store.pool, connection.timeZone);
}

function checkCall(parameters: readonly unknown[], options: CallOptions): void {
  checkList(parameters, 'the parameters');
  if (options === NO_OPTIONS) return;
  checkOptions(options, CALL_OPTIONS, 'a query');
  for (const hook of ['onBusy', 'copyIn', 'copyOut', 'deallocate'] as const) {
    if (options[hook] !== undefined && typeof options[hook] !== 'function') throw invalid(`${hook} must be a function`);
  }
}
