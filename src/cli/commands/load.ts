import type { Command } from 'commander';
import type { LoadOptions } from '../../api/index.js';
import { addReadingOptions, loadWithProgress, reportLoad } from '../loading.js';
import { undoOfCreating } from '../new-database.js';
import { examples, memoryLimitOption, parseList, type ResourceOptions, threadsOption } from '../options.js';
import { withDatabase } from '../with-database.js';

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
    loadWithProgress(db, table, sources, { ...loadOptions, signal }).catch(async (error: unknown) => {
      if (undoCreating && (await db.info()).length === 0) undoCreating();
      throw error;
    }),
  );
  reportLoad(table, result, options.rejects, performance.now() - startedAt);
}

export function addLoadCommand(program: Command): void {
  const command = program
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
    .option('--columns <columns>', "the columns that the file's fields go to, in order", parseList)
    .option('--ignore-unknown', "drop the file's columns that the table lacks, instead of failing")
    .addOption(threadsOption())
    .addOption(memoryLimitOption())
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
  addReadingOptions(command);
}
