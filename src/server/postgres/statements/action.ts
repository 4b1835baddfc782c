// What a statement does when it is run. Most are the engine's own; `directives.ts` has the rest.
import type {
  CallOptions,
  Column,
  Cursor,
  PreparedStatement,
  Result,
  StatementDescription,
} from '../../../api/index.js';

export type TextRow = readonly (string | null)[];

export interface Shape {
  readonly columns: readonly Column[];
  readonly labels: readonly string[];
}

/** A statement that has been started. With no columns, it has also ended. */
export interface Answer extends Shape {
  readonly command: string;
  /** For the command tag of one that has no columns. */
  readonly rowCount: number;
  readonly notes: readonly string[];
  /** Some of the next rows, at most `max`. It gives none only at the end. */
  take(max: number, signal: AbortSignal | undefined): Promise<readonly TextRow[]>;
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
  return { command, rowCount, columns: [], labels: [], notes: [], take: async () => [], close: async () => {} };
}

export class CursorAnswer implements Answer {
  readonly command: string;
  readonly rowCount: number;
  readonly columns: readonly Column[];
  readonly labels: readonly string[];
  readonly notes: readonly string[];
  private readonly cursor: Cursor;
  private chunks: AsyncIterator<Result> | undefined;
  private rows: readonly TextRow[] = [];
  private nextRow = 0;

  constructor(cursor: Cursor) {
    this.cursor = cursor;
    this.command = cursor.command;
    this.rowCount = cursor.rowCount;
    this.columns = cursor.columns;
    this.labels = cursor.labels;
    this.notes = cursor.notes;
  }

  async take(max: number): Promise<readonly TextRow[]> {
    if (this.nextRow === this.rows.length) {
      this.chunks ??= this.cursor[Symbol.asyncIterator]();
      const chunk = await this.chunks.next();
      this.rows = chunk.done ? [] : chunk.value.textRows();
      this.nextRow = 0;
    }
    const taken = this.rows.slice(this.nextRow, this.nextRow + max);
    this.nextRow += taken.length;
    return taken;
  }

  close(): Promise<void> {
    return this.cursor.close();
  }
}
