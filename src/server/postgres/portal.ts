import {
  BitloomError,
  type CallOptions,
  type Cursor,
  type PreparedStatement,
  type Result,
  type Session,
} from '../../api/index.js';
import type { Channel } from './channel.js';
import type { WireColumn } from './replies.js';
import type { Format } from './requests.js';
import { type Statement, wireColumns } from './statement.js';
import { encoderFor } from './values.js';

/** A statement with its parameters, and how far its rows have been sent. */
export class Portal {
  readonly statement: Statement;
  private readonly parameters: readonly unknown[];
  private readonly formats: readonly Format[];
  private cursor: Cursor | undefined;
  private columns: readonly WireColumn[] = [];
  private chunks: AsyncIterator<Result> | undefined;
  private rows: (string | null)[][] = [];
  private nextRow = 0;

  constructor(statement: Statement, parameters: readonly unknown[], formats: readonly Format[]) {
    this.statement = statement;
    this.parameters = parameters;
    this.formats = formats;
  }

  /** The result's columns, found without changing anything. */
  async describe(options: CallOptions): Promise<readonly WireColumn[]> {
    const { statement } = this;
    const { prepared, isQuery } = statement;
    if (prepared && isQuery && !this.cursor) await this.open(prepared, options);
    return this.cursor ? this.columns : wireColumns(await statement.describe(options), this.formats);
  }

  /** Sends up to `maxRows` more rows, after their description if `announce` is set, and then how it ended. */
  async execute(
    channel: Channel,
    session: Session,
    options: CallOptions,
    maxRows: number,
    announce: boolean,
  ): Promise<void> {
    const { replies } = channel;
    const { prepared } = this.statement;
    if (!prepared) return replies.bare('emptyQuery');
    if (this.cursor && this.columns.length === 0) {
      throw new BitloomError('invalid', 'the portal has already been run', { sqlState: '55000' });
    }
    const cursor = this.cursor ?? (await this.open(prepared, options));
    if (cursor.notes.length > 0 && wantsNotices(session)) for (const note of cursor.notes) replies.notice(note);
    if (this.columns.length === 0) return replies.commandComplete(cursor.command, cursor.rowCount);
    if (announce) replies.rowDescription(this.columns);
    else if (!this.chunks) this.statement.requireAsPromised(this.columns);

    const encoders = this.columns.map(encoderFor);
    this.chunks ??= cursor[Symbol.asyncIterator]();
    for (let sent = 0; sent < maxRows; sent++) {
      if (this.nextRow === this.rows.length) {
        const chunk = await this.chunks.next();
        this.rows = chunk.done ? [] : chunk.value.textRows();
        this.nextRow = 0;
        if (chunk.done) return replies.commandComplete(cursor.command, sent);
      }
      replies.dataRow(this.rows[this.nextRow++], encoders);
      if (channel.full) await channel.send(options.signal);
    }
    replies.bare('portalSuspended');
  }

  async close(): Promise<void> {
    await this.cursor?.close();
  }

  private async open(prepared: PreparedStatement, options: CallOptions): Promise<Cursor> {
    this.cursor = await prepared.cursor(this.parameters, options);
    const { length } = this.formats;
    // Formats for another number of columns were most likely chosen from a description that has gone stale.
    if (length > 1 && length !== this.cursor.columns.length)
      this.statement.requireAsPromised(wireColumns(this.cursor, []));
    this.columns = wireColumns(this.cursor, this.formats);
    return this.cursor;
  }
}

function wantsNotices(session: Session): boolean {
  return !['warning', 'error'].includes(session.setting('client_min_messages'));
}
