import { BitloomError, type CallOptions, type Session } from '../../../api/index.js';
import { NO_ROWS, type ResultRows } from '../../../api/results/result-column.js';
import { encoderFor } from '../values/values.js';
import type { Channel } from '../wire/channel.js';
import type { WireColumn } from '../wire/replies.js';
import type { Format } from '../wire/requests.js';
import type { Action, Answer, ResultShape } from './action.js';
import { type ClientStatement, wireColumns } from './statement.js';

/** A statement with its parameters, and how far its rows have been read. A declared cursor is one too. */
export class Portal {
  readonly statement: ClientStatement;
  readonly created = Date.now();
  /** The number of rows that have been read. */
  position = 0;
  private readonly parameters: readonly unknown[];
  private readonly formats: readonly Format[];
  private answer: Answer | undefined;
  private columns: readonly WireColumn[] = [];

  constructor(statement: ClientStatement, parameters: readonly unknown[], formats: readonly Format[]) {
    this.statement = statement;
    this.parameters = parameters;
    this.formats = formats;
  }

  /** The result's columns, found without changing anything. */
  async describe(options: CallOptions): Promise<readonly WireColumn[]> {
    // libpq asks before every run, and to bind a change costs about as much as to make it.
    if (this.statement.action?.isSilentChange) return [];
    const shape = await this.shape(options);
    return this.answer ? this.columns : wireColumns(shape, this.formats);
  }

  async shape(options: CallOptions): Promise<ResultShape> {
    const { action } = this.statement;
    return this.answer ?? (action?.isQuery ? this.open(action, options) : this.statement.describe(options));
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
    const { action } = this.statement;
    if (!action) return replies.bare('emptyQuery');
    if (this.answer && this.columns.length === 0) {
      throw new BitloomError('invalid', 'the portal has already been run', { sqlState: '55000' });
    }
    const { command, rowCount, notes } = this.answer ?? (await this.open(action, options));
    if (notes.length > 0 && wantsNotices(session)) for (const note of notes) replies.notice(note);
    if (this.columns.length === 0) return replies.commandComplete(command, rowCount);
    if (announce) replies.rowDescription(this.columns);
    else if (this.position === 0) this.statement.requireAsPromised(this.columns);

    const encoders = this.columns.map(encoderFor);
    for (let sent = 0; sent < maxRows; ) {
      const rows = await this.take(maxRows - sent, options.signal);
      if (rows.length === 0) return replies.commandComplete(command, sent);
      for (let row = rows.start; row < rows.start + rows.length; row++) {
        replies.dataRow(rows.columns, row, encoders);
        if (channel.full) await channel.send(options.signal);
      }
      sent += rows.length;
    }
    replies.bare('portalSuspended');
  }

  /** As an answer's `take`, once the portal is open. */
  async take(max: number, signal: AbortSignal | undefined): Promise<ResultRows> {
    const rows = (await this.answer?.take(max, signal)) ?? NO_ROWS;
    this.position += rows.length;
    return rows;
  }

  async close(): Promise<void> {
    await this.answer?.close();
  }

  private async open(action: Action, options: CallOptions): Promise<Answer> {
    this.answer = await action.open(this.parameters, options);
    const { length } = this.formats;
    // Formats for another number of columns were most likely chosen from a description that has gone stale.
    if (length > 1 && length !== this.answer.columns.length)
      this.statement.requireAsPromised(wireColumns(this.answer, []));
    this.columns = wireColumns(this.answer, this.formats);
    return this.answer;
  }
}

function wantsNotices(session: Session): boolean {
  return !['warning', 'error'].includes(session.setting('client_min_messages'));
}
