import type { CompleterResult } from 'node:readline';
import { createInterface, type Interface } from 'node:readline/promises';
import { BitloomError, type Cursor, isComplete } from '../../api/index.js';
import type { LazySession } from '../connection.js';
import { rowsFromStdin } from '../copy-input.js';
import { reportError } from '../output/errors.js';
import { counted, formatDuration } from '../output/quantities.js';
import { isBinary, printEncoded, RESULT_FORMATS, type ResultOptions, ResultPrinter } from '../output/results.js';
import { note } from '../output/terminal.js';
import { complete } from './completion.js';
import { HISTORY_SIZE, History } from './history.js';

const TEXT_FORMATS = RESULT_FORMATS.filter((format) => !isBinary(format));
const COMMAND = /^\s*(\\|(help|exit|quit)\s*;?\s*$)/i;
const CHANGES_ROWS = ['INSERT', 'UPDATE', 'DELETE', 'COPY'];

const HELP = `End a statement with a semicolon. Tab completes names. Ctrl-C cancels a query.
  \\d [table]      list the tables, or describe one
  \\format <name>  print rows as ${TEXT_FORMATS.join(', ')}
  \\timing         show or hide times
  \\q              leave (also Ctrl-D)`;

function summary({ columns, command, rowCount }: Cursor): string {
  const rows = counted(rowCount, 'rows');
  if (columns.length > 0) return rows;
  return CHANGES_ROWS.includes(command) ? `${command}: ${rows}` : command;
}

class Shell {
  private readonly history = new History();
  private readonly terminal: Interface;
  /** The lines of the statement being typed. */
  private pending: string[] = [];
  /** Readline's own list of what the arrow keys recall. */
  private recalled: string[] = [];
  private running: AbortController | undefined;
  private timing = true;
  private inputEnded = false;

  constructor(
    private readonly connection: LazySession,
    private options: ResultOptions,
  ) {
    this.terminal = createInterface({
      input: process.stdin,
      output: process.stderr,
      history: [...this.history.entries],
      historySize: HISTORY_SIZE,
      completer: (line) => this.complete(line),
    });
    this.terminal.on('SIGINT', () => this.interrupt());
    this.terminal.on('close', () => {
      this.inputEnded = true;
    });
    // Readline would remember single lines; whole statements replace them.
    this.terminal.once('history', (recalled) => {
      this.recalled = recalled;
    });
  }

  async run(): Promise<void> {
    note('Bitloom. End a statement with a semicolon, or type \\? for help.');
    this.prompt();
    for await (const line of this.terminal) {
      if (this.asksToLeave(line)) break;
      await this.accept(line).catch(reportError);
      this.prompt();
    }
    if (this.inputEnded) note('');
    this.terminal.close();
    if (this.connection.inTransaction) await this.execute('ROLLBACK');
  }

  /** The words could belong to a statement, but `\q` can only within quotes or a comment. */
  private asksToLeave(line: string): boolean {
    if (this.pending.length === 0) return /^\s*(\\q|exit|quit)\s*;?\s*$/i.test(line);
    return line.trim() === '\\q' && isComplete(`${this.pending.join('\n')}\n;`);
  }

  private prompt(): void {
    if (this.inputEnded) return;
    const mark = this.connection.inTransaction ? '*' : '';
    this.terminal.setPrompt(`${this.pending.length === 0 ? 'bitloom' : '    ...'}${mark}> `);
    this.terminal.prompt(true);
  }

  private async accept(line: string): Promise<void> {
    if (this.pending.length === 0 && line.trim() === '') return;
    const isCommand = this.pending.length === 0 && COMMAND.test(line);
    this.pending.push(line);
    const text = this.pending.join('\n');
    if (!isCommand && !isComplete(text)) return;
    this.history.add(this.pending);
    this.recalled.splice(0, this.recalled.length, ...this.history.entries);
    this.pending = [];
    await (isCommand ? this.command(line) : this.execute(text));
  }

  private async command(line: string): Promise<void> {
    const [name, ...words] = line.trim().replace(/;$/, '').split(/\s+/);
    const argument = words.join(' ');
    switch (name.toLowerCase()) {
      case '\\d':
      case '\\dt':
        return this.execute(argument === '' ? 'SHOW TABLES' : `DESCRIBE ${argument}`);
      case '\\format': {
        const format = TEXT_FORMATS.find((candidate) => candidate === argument);
        if (format === undefined) throw new BitloomError('invalid', `the formats are ${TEXT_FORMATS.join(', ')}`);
        this.options = { ...this.options, format };
        return;
      }
      case '\\timing':
        this.timing = argument === '' ? !this.timing : argument !== 'off';
        return note(`Timing is ${this.timing ? 'on' : 'off'}.`);
      case '\\?':
      case 'help':
        return note(HELP);
      default:
        throw new BitloomError('invalid', `there is no command ${name}: type \\? for help`);
    }
  }

  private async execute(script: string): Promise<void> {
    this.running = new AbortController();
    try {
      const options = { signal: this.running.signal, copyIn: rowsFromStdin, copyOut: printEncoded };
      await this.connection.run(script, options, async (cursor, startedAt) => {
        const whole = await new ResultPrinter(this.options).print(cursor);
        const facts = [
          ...(whole ? [summary(cursor)] : []),
          ...(this.timing ? [formatDuration(performance.now() - startedAt)] : []),
        ];
        if (facts.length > 0) note(`(${facts.join(', ')})`);
      });
    } finally {
      this.running = undefined;
    }
  }

  private async complete(line: string): Promise<CompleterResult> {
    const tables = await (await this.connection.database()).info();
    return complete([...this.pending, line].join('\n'), tables);
  }

  /** Ctrl-C cancels the running statement, or else drops what has been typed. */
  private interrupt(): void {
    if (this.running !== undefined) {
      this.running.abort();
      return;
    }
    this.pending = [];
    this.terminal.write(null, { ctrl: true, name: 'e' });
    this.terminal.write(null, { ctrl: true, name: 'u' });
    note('^C');
    this.prompt();
  }
}

export async function runShell(connection: LazySession, options: ResultOptions): Promise<void> {
  await connection.startInteractive();
  await new Shell(connection, options).run();
}
