// What a statement does when it is run. Most are the engine's own; `directives.ts` has the rest.
import type { CallOptions, Column, Cursor, PreparedStatement, StatementDescription } from '../../../api/index.js';
import { NO_ROWS, type ResultRows, rowReader } from '../../../api/results/result-column.js';

export type TextRow = readonly (string | null)[];

export interface ResultShape {
  readonly columns: readonly Column[];
  readonly labels: readonly string[];
}

/** A statement that has been started. With no columns, it has also ended. */
export interface Answer extends ResultShape {
  readonly command: string;
  /** For the command tag of one that has no columns. */
  readonly rowCount: number;
  readonly notes: readonly string[];
  /** Some of the next rows, at most `max`. It gives none only at the end. */
  take(max: number, signal: AbortSignal | undefined): Promise<ResultRows>;
  close(): Promise<void>;
}

export interface Action extends Pick<PreparedStatement, 'command' | 'writes' | 'parameterCount'> {
  /** A query does nothing until its rows are read, so it can be opened to learn its columns. */
  readonly isQuery: boolean;
  readonly isSilentChange?: boolean;
  describe(parameters: readonly unknown[], options: CallOptions): Promise<StatementDescription>;
  open(parameters: readonly unknown[], options: CallOptions): Promise<Answer>;
}

export function engineAction(prepared: PreparedStatement): Action {
  const { command, writes, parameterCount } = prepared;
  return {
    command,
    writes,
    parameterCount,
    isQuery: command === 'SELECT' && !writes,
    isSilentChange: prepared.isSilentChange,
    describe: (parameters, options) => prepared.describe(parameters, options),
    open: async (parameters, options) => new CursorAnswer(await prepared.cursor(parameters, options)),
  };
}

export function finished(command: string, rowCount = 0): Answer {
  return { command, rowCount, columns: [], labels: [], notes: [], take: async () => NO_ROWS, close: async () => {} };
}

export class CursorAnswer implements Answer {
  readonly command: string;
  readonly rowCount: number;
  readonly columns: readonly Column[];
  readonly labels: readonly string[];
  readonly notes: readonly string[];
  private readonly cursor: Cursor;
  private read: (() => Promise<ResultRows>) | undefined;
  private unsent = NO_ROWS;

  constructor(cursor: Cursor) {
    this.cursor = cursor;
    this.command = cursor.command;
    this.rowCount = cursor.rowCount;
    this.columns = cursor.columns;
    this.labels = cursor.labels;
    this.notes = cursor.notes;
  }

  async take(max: number): Promise<ResultRows> {
    this.read ??= rowReader(this.cursor);
    const { columns, start, length } = this.unsent.length > 0 ? this.unsent : await this.read();
    const taken = Math.min(max, length);
    this.unsent = { columns, start: start + taken, length: length - taken };
    return { columns, start, length: taken };
  }

  close(): Promise<void> {
    return this.cursor.close();
  }
}
