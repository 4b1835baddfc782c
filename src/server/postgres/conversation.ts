import { BitloomError, type CallOptions, type PreparedStatement, type Session } from '../../api/index.js';
import { Alarm } from '../alarm.js';
import { statementTimedOut } from '../errors.js';
import type { OpenCursor, Service } from '../service.js';
import { receiveCopy, sendCopy } from './statements/copy.js';
import { HeldCursor } from './statements/cursors.js';
import { actionFor } from './statements/directives.js';
import { ImplicitTransaction } from './statements/implicit-transaction.js';
import { Portal } from './statements/portal.js';
import { Registry } from './statements/registry.js';
import { ClientStatement, wireColumns } from './statements/statement.js';
import type { Channel } from './wire/channel.js';
import type { WireColumn } from './wire/replies.js';
import { type Bind, type ClientRequest, type Parse, type RequestTarget, SYNC } from './wire/requests.js';

const STATEMENTS = { noun: 'prepared statement', maxCount: 10_000, missingState: '26000', duplicateState: '42P05' };
const PORTALS = { noun: 'portal', maxCount: 256, missingState: '34000', duplicateState: '42P03' };
const ALL_ROWS = Number.POSITIVE_INFINITY;

/** Answers one client's simple and extended queries. */
export class Conversation {
  private readonly channel: Channel;
  private readonly service: Service;
  private readonly session: Session;
  private readonly statements: Registry<ClientStatement>;
  private readonly portals: Registry<Portal>;
  private readonly implicit: ImplicitTransaction;
  private readonly timeLimit: Alarm;
  /**
   * Statements share one controller until it aborts. That is safe, since an error closes all the portals that share it.
   */
  private controller = new AbortController();
  private options = this.callOptions();
  /** The text that is being worked on, which the position of an error refers to. */
  private sql = '';

  constructor(channel: Channel, service: Service, session: Session) {
    const { maxMessageSize, maxSqlSize, statementTimeout } = service.limits;
    this.channel = channel;
    this.service = service;
    this.session = session;
    this.statements = new Registry({ ...STATEMENTS, maxBytes: 2 * maxSqlSize });
    this.portals = new Registry({ ...PORTALS, maxBytes: maxMessageSize });
    this.implicit = new ImplicitTransaction(session);
    this.timeLimit = new Alarm(statementTimeout, () => this.interrupt(statementTimedOut(statementTimeout)));
  }

  get holdsNothing(): boolean {
    return this.portals.size === 0 && this.session.transactionStatus === 'idle';
  }

  cursors(): OpenCursor[] {
    return this.portals
      .list()
      .filter(([name]) => name !== '')
      .map(([name, portal]) => ({
        name,
        sql: portal.statement.sql,
        hold: portal instanceof HeldCursor,
        created: portal.created,
      }));
  }

  /** `size` is that of the message, in bytes. */
  answer(request: ClientRequest, size: number): Promise<void> | undefined {
    switch (request.kind) {
      case 'query':
        return this.query(request.sql);
      case 'parse':
        return void this.parse(request, size);
      case 'bind':
        return this.bind(request, size);
      case 'describe':
        return this.describe(request);
      case 'execute':
        return this.execute(request.portal, request.maxRows > 0 ? request.maxRows : ALL_ROWS);
      case 'close':
        return this.close(request);
      case 'sync':
        return this.sync();
      default:
        return void this.channel.flush();
    }
  }

  /** Stops the statement that is running, even if it is waiting for the client. */
  interrupt(reason: BitloomError): void {
    this.controller.abort(reason);
    this.channel.wake();
  }

  /** Keeps an interruption from reaching later statements. */
  renewSignal(): void {
    this.sql = '';
    if (!this.controller.signal.aborted || this.channel.failure) return;
    this.controller = new AbortController();
    this.options = this.callOptions();
  }

  /** After an error: fails the transaction, and closes its portals. */
  async abandon(): Promise<void> {
    // A load that failed may have left a read waiting, which must not take the client's next message.
    this.interrupt(new BitloomError('cancelled', 'an earlier statement failed'));
    this.channel.excuse();
    this.session.failTransaction();
    await this.closePortals('ROLLBACK');
    await this.implicit.end();
  }

  /** In characters from 1, as the protocol counts. */
  positionOf({ position }: BitloomError): number | undefined {
    if (position === undefined) return undefined;
    const before = this.sql.slice(0, position);
    return before.replace(/[\udc00-\udfff]/g, '').length + 1;
  }

  dispose(): void {
    this.timeLimit.dispose();
  }

  private async query(sql: string): Promise<void> {
    this.statements.remove('');
    const script = this.prepareAll(sql);
    if (script.length === 0) this.channel.replies.bare('emptyQuery');
    for (const [at, prepared] of script.entries()) {
      if (at > 0) await this.channel.yieldIfDue(this.controller.signal);
      const portal = new Portal(this.statementOf(sql, prepared), [], []);
      await this.replacePortal('', portal, 0);
      await this.run(portal, ALL_ROWS, at === script.length - 1, true);
    }
    await this.sync();
  }

  private parse({ name, sql, oids }: Parse, size: number): void {
    if (name === '') this.statements.remove('');
    const script = this.prepareAll(sql);
    if (script.length > 1) throw new BitloomError('syntax', 'a prepared statement cannot hold several statements');
    this.statements.add(name, this.statementOf(sql, script[0], oids), size);
    this.channel.replies.bare('parseComplete');
  }

  private async bind(request: Bind, size: number): Promise<void> {
    const statement = this.statements.get(request.statement);
    this.sql = statement.sql;
    if (statement.needsTypesFor(request)) await this.timed(() => statement.describe(this.options));
    const portal = new Portal(statement, statement.parametersOf(request), request.resultFormats);
    // A portal keeps its statement alive, even one that has been closed.
    await this.replacePortal(request.portal, portal, size + statement.sql.length);
    // Some drivers try again only if a stale description is found before the statement is bound. And a write must
    // not be made, and then fail for that.
    if ((statement.isQuery && statement.described) || statement.promisedReturning)
      statement.requireAsPromised(await this.timed(() => portal.describe(this.options)));
    this.channel.replies.bare('bindComplete');
  }

  private async describe({ target, name }: RequestTarget): Promise<void> {
    const { replies } = this.channel;
    const portal = target === 'portal' ? this.portals.get(name) : undefined;
    const statement = portal?.statement ?? this.statements.get(name);
    this.sql = statement.sql;
    let columns: readonly WireColumn[];
    if (portal) columns = await this.timed(() => portal.describe(this.options));
    else {
      const description = await this.timed(() => statement.describe(this.options));
      columns = wireColumns(description, []);
      replies.parameterDescription(description.oids);
    }
    statement.promise(columns);
    if (columns.length > 0) replies.rowDescription(columns);
    else replies.bare('noData');
  }

  /** Describing a statement binds it, which can take as long as running it. */
  private async timed<T>(describe: () => Promise<T>): Promise<T> {
    this.timeLimit.start();
    try {
      return await describe();
    } finally {
      this.timeLimit.stop();
    }
  }

  private execute(name: string, maxRows: number): Promise<void> {
    return this.run(this.portals.get(name), maxRows, this.channel.framer.peekType() === SYNC, false);
  }

  /** `last` says that nothing more will run before the next ReadyForQuery. */
  private async run(portal: Portal, maxRows: number, last: boolean, announce: boolean): Promise<void> {
    const { sql, action } = portal.statement;
    const started = performance.now();
    this.sql = sql;
    this.timeLimit.start();
    try {
      const command = action?.command;
      if (action) await this.implicit.prepareFor(action, last);
      await portal.execute(this.channel, this.session, this.options, maxRows, announce);
      if (command === 'COMMIT' || command === 'ROLLBACK') await this.closePortals(command);
      else if (command === 'CLOSE CURSOR ALL' || command === 'DISCARD ALL') await this.closePortals('ALL');
    } finally {
      this.timeLimit.stop();
      this.service.metrics.statementEnded('postgres', started);
    }
  }

  private async close({ target, name }: RequestTarget): Promise<void> {
    if (target === 'statement') this.statements.remove(name);
    else await this.portals.remove(name)?.close();
    this.channel.replies.bare('closeComplete');
  }

  private async sync(): Promise<void> {
    if (this.implicit.open) await this.implicit.end();
    if (this.session.transactionStatus === 'idle') await this.closePortals('COMMIT');
  }

  private async replacePortal(name: string, portal: Portal, size: number): Promise<void> {
    const replaced = name === '' ? this.portals.remove('') : undefined;
    this.portals.add(name, portal, size);
    if (replaced) await replaced.close();
  }

  /** The end of a transaction spares the cursors WITH HOLD that it or an earlier one committed. */
  private async closePortals(occasion: 'COMMIT' | 'ROLLBACK' | 'ALL'): Promise<void> {
    for (const [name, portal] of this.portals.list()) {
      if (portal instanceof HeldCursor && occasion !== 'ALL') {
        portal.committed ||= occasion === 'COMMIT';
        if (portal.committed) continue;
      }
      await this.portals.remove(name)?.close();
    }
  }

  private statementOf(sql: string, prepared: PreparedStatement | undefined, oids?: readonly number[]): ClientStatement {
    const { channel, session, statements, portals } = this;
    return new ClientStatement(
      sql,
      prepared && actionFor(prepared, sql, { channel, session, statements, portals }),
      oids,
    );
  }

  private deallocate(name: string | undefined): void {
    if (name === undefined) this.statements.removeNamed();
    else if (this.statements.get(name)) this.statements.remove(name);
  }

  private prepareAll(sql: string): PreparedStatement[] {
    this.service.requireAcceptable(sql);
    this.sql = sql;
    return this.session.prepareAll(sql);
  }

  private callOptions(): CallOptions {
    const { signal } = this.controller;
    return {
      signal,
      onBusy: () => this.timeLimit.check(),
      deallocate: (name) => this.deallocate(name),
      copyIn: (columnCount) => receiveCopy(this.channel, columnCount, signal, 'text'),
      copyOut: (bytes, columnCount) => sendCopy(this.channel, bytes, columnCount, signal),
    };
  }
}
