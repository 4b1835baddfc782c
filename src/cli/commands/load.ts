import { type Command, Option } from 'commander';
import {
  DATE_SYSTEMS,
  INPUT_FORMATS,
  type LoadOptions,
  type LoadResult,
  PERCENT_READINGS,
  TOTALS_ACTIONS,
} from '../../api/index.js';
import { undoOfCreating } from '../new-database.js';
import {
  examples,
  memoryLimitOption,
  parseCharacter,
  parseCount,
  parseList,
  type ResourceOptions,
  threadsOption,
} from '../options.js';
import { withProgress } from '../output/progress.js';
import { counted, formatDuration } from '../output/quantities.js';
import { escapeControls, note } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

function reportLoad(table: string, result: LoadResult, rejects: string | undefined, elapsedMs: number): void {
  if (result.created) {
    const names = result.columns.map(({ name }) => escapeControls(name));
    const width = Math.max(...names.map((name) => name.length));
    note(`Created table ${table}:`);
    for (const [i, { type }] of result.columns.entries()) note(`  ${names[i].padEnd(width)}  ${type}`);
  }
  for (const sentence of result.notes) note(sentence);
  if (result.rejected > 0) note(`Set ${counted(result.rejected, 'rows')} aside in ${rejects}.`);
  note(`Loaded ${counted(result.rows, 'rows')} into ${table} in ${formatDuration(elapsedMs)}.`);
}

async function load(
  path: string,
  table: string,
  files: readonly string[],
  options: LoadOptions & ResourceOptions,
  command: Command,
): Promise<void> {
  if (files.length === 0 && process.stdin.isTTY) command.error('error: name a file, or pipe data to standard input');
  const sources = (files.length === 0 ? ['-'] : files).map((file) => (file === '-' ? process.stdin : file));
  const { threads, memoryLimit, ...loadOptions } = options;
  const startedAt = performance.now();
  const undoCreating = undoOfCreating(path);
  const result = await withDatabase(path, { threads, memoryLimit }, (db, signal) =>
    withProgress(table, 'bytes', (report) =>
      db.load(table, sources, {
        ...loadOptions,
        signal,
        onProgress: ({ bytes, totalBytes }) => report({ done: bytes, total: totalBytes }),
      }),
    ).catch(async (error: unknown) => {
      if (undoCreating && (await db.info()).length === 0) undoCreating();
      throw error;
    }),
  );
  reportLoad(table, result, options.rejects, performance.now() - startedAt);
}

export function addLoadCommand(program: Command): void {
  program
    .command('load')
    .summary('load files into a table')
    .description(
      'Loads CSV, TSV, .tbl, JSON, Parquet or Arrow, gzipped or not: all of it or nothing. ' +
        'A missing table is created, with types worked out from the data.',
    )
    .argument('<db>', 'the database directory; created if missing')
    .argument('<table>', 'the table to create or add to')
    .argument('[files...]', 'with none, or -, standard input is read')
    .option('--index <columns>', 'give these columns of a new table bitmap indexes, in the same pass', parseList)
    .option('--rejects <file>', 'set bad rows aside there, with their reasons, instead of failing')
    .option('--columns <columns>', "the columns that the file's fields go to, in order", parseList)
    .option('--ignore-unknown', "drop the file's columns that the table lacks, instead of failing")
    .addOption(threadsOption())
    .addOption(memoryLimitOption())
    .optionsGroup('How to read the files (by default, worked out from their names and content):')
    .addOption(new Option('--format <format>', 'the kind of file').choices(INPUT_FORMATS))
    .option('--encoding <name>', 'such as windows-1252 (default: utf-8)')
    .option('--header', 'the first row names the columns')
    .option('--no-header', 'the first row is data')
    .option('--skip <lines>', 'lines to pass over first', parseCount)
    .option('--delimiter <character>', "between fields; '\\t' for a tab", parseCharacter)
    .option('--quote <character>', "around fields; '' if they are never quoted")
    .option('--escape <character>', 'before a quote inside a quoted field')
    .option('--null <text>', 'stands for NULL; may be repeated', (text, earlier: string[] = []) => [...earlier, text])
    .addOption(new Option('--date-order <order>', 'how to read 03/04/2024').choices(['dmy', 'mdy']))
    .addOption(new Option('--decimal <mark>', 'the decimal mark').choices(['.', ',']))
    .addOption(new Option('--percent <as>', 'read 25% as 0.25, as 25, or as text').choices(PERCENT_READINGS))
    .addOption(
      new Option('--serial-dates <system>', "read numbers in date columns as a spreadsheet's days").choices(
        DATE_SYSTEMS,
      ),
    )
    .addOption(new Option('--totals <action>', 'what to do with a last row labelled Total').choices(TOTALS_ACTIONS))
    .option('--trim', 'drop spaces around unquoted text')
    .option('--no-trim', 'keep them')
    .option('--keep-blank-rows', 'load a row of empty fields as NULLs')
    .addHelpText(
      'after',
      examples(
        'bitloom load my.db trips trips.csv',
        'bitloom load my.db trips 2024-*.parquet --index city,day',
        'bitloom load my.db sales sales.csv --date-order dmy --rejects bad.csv',
        'zcat events.jsonl.gz | bitloom load my.db events',
      ),
    )
    .action(load);
}
