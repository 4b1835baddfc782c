import { readFile } from 'node:fs/promises';
import { type Command, Option } from 'commander';
import { BitloomError, type CallOptions } from '../../api/index.js';
import { LazySession } from '../connection.js';
import { rowsFromStdin } from '../copy-input.js';
import { interruptible } from '../interrupt.js';
import { addResourceOptions, examples, parseCharacter, parseCount, type ResourceOptions } from '../options.js';
import {
  isBinary,
  printEncoded,
  RESULT_FORMATS,
  type ResultOptions,
  ResultPrinter,
  TERMINAL_ROWS,
} from '../output/results.js';
import { OutputClosed } from '../output/terminal.js';

interface SqlOptions extends ResourceOptions, ResultOptions {
  readonly file?: string;
  readonly wait: boolean;
}

function decodeScript(bytes: Uint8Array, source: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new BitloomError('data', `${source} is not UTF-8 text`, {}, { cause });
  }
}

/** Gives undefined when there is no script, and a user at a terminal instead. */
async function readScript(statements: readonly string[], file: string | undefined): Promise<string | undefined> {
  // The line break ends a trailing comment, which would swallow the semicolon.
  if (statements.length > 0) return statements.join('\n;');
  if (file !== undefined && file !== '-') return decodeScript(await readFile(file), file);
  if (file === undefined && process.stdin.isTTY) return undefined;
  return decodeScript(Buffer.concat(await process.stdin.toArray()), 'standard input');
}

async function runScript(connection: LazySession, script: string, options: SqlOptions): Promise<void> {
  const printer = new ResultPrinter(options);
  let outputOpen = true;
  // Once the reader has gone, the remaining statements still run: they may be writes.
  async function whileOpen(print: () => Promise<unknown>): Promise<void> {
    try {
      if (outputOpen) await print();
    } catch (error) {
      if (!(error instanceof OutputClosed)) throw error;
      outputOpen = false;
    }
  }
  const copyOut: CallOptions['copyOut'] = (bytes) => whileOpen(() => printEncoded(bytes));
  await interruptible((signal) =>
    connection.run(script, { signal, copyIn: rowsFromStdin, copyOut }, (cursor) =>
      whileOpen(() => printer.print(cursor)),
    ),
  );
  if (connection.inTransaction)
    throw new BitloomError('invalid', 'BEGIN has no COMMIT, so its changes were rolled back');
}

async function sql(path: string, statements: readonly string[], options: SqlOptions, command: Command): Promise<void> {
  if (statements.length > 0 && options.file !== undefined) command.error('error: give statements or --file, not both');
  if (isBinary(options.format) && process.stdout.isTTY)
    command.error(`error: ${options.format} is binary: redirect the output to a file`);

  const script = await readScript(statements, options.file);
  const connection = new LazySession(path, options);
  try {
    if (script !== undefined) await runScript(connection, script, options);
    else await (await import('../shell/shell.js')).runShell(connection, options);
    if (options.wait) await interruptible((signal) => connection.waitForJobs(signal));
  } finally {
    await connection.close();
  }
}

export function addSqlCommand(program: Command): void {
  const command = program
    .command('sql')
    .summary('run SQL, or open a shell')
    .description(
      'Runs SQL from the arguments, a file or standard input. With none of these, on a terminal, opens a shell.',
    )
    .argument('<db>', 'the database directory, which a statement that writes creates; or :memory:')
    .argument('[statements...]', 'one or more statements')
    .option('-f, --file <path>', 'read the statements from a file')
    .addOption(new Option('--format <format>', 'how rows are printed').choices(RESULT_FORMATS).default('table'))
    .option(
      '--max-rows <count>',
      `rows of a table to show, 0 for all (default: ${TERMINAL_ROWS} on a terminal, else all)`,
      parseCount,
    )
    .option('--header', 'print column names (the default for csv and tsv)')
    .option('--no-header', 'leave them out')
    .option('--delimiter <character>', 'between the fields of csv', parseCharacter)
    .option('--null <text>', 'what stands for NULL in csv and tsv')
    .option('--keep-formulas', 'in csv and tsv, put no apostrophe before text that a spreadsheet would run')
    .option('--no-wait', 'do not wait for index jobs: they resume when the database is next written')
    .addHelpText(
      'after',
      examples(
        'bitloom sql shop.db',
        'bitloom sql shop.db "CREATE INDEX supp ON lineitem (l_suppkey) USING BITMAP"',
        'bitloom sql shop.db "SELECT * FROM lineitem" --format parquet > out.parquet',
        'bitloom sql shop.db --file report.sql --format csv',
      ),
    )
    .action(sql);
  addResourceOptions(command);
}
