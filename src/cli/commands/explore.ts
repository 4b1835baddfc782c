import type { Command } from 'commander';
import { addReadingOptions } from '../loading.js';
import { addResourceOptions, examples, parsePort } from '../options.js';

export function addExploreCommand(program: Command): void {
  const command = program
    .command('explore')
    .summary('see a database or a file in the browser, and slice it by clicking')
    .description(
      'Opens a page in the browser. It never changes a database, and works beside a writer. ' +
        'A file is loaded and indexed in a temporary database, which is removed on exit.',
    )
    .argument('<source>', 'a database directory, or a CSV, JSON, Parquet or Arrow file')
    .option('--port <port>', 'where to listen on 127.0.0.1 (default: any free port)', parsePort)
    .option('--no-open', 'only print the link')
    .addHelpText(
      'after',
      examples(
        'bitloom explore shop.db',
        'bitloom explore trips.parquet',
        'bitloom explore sales.csv --date-order dmy --port 8080 --no-open',
      ),
    )
    .action(async (source, options) => (await import('../explore/explore.js')).explore(source, options, command));
  addResourceOptions(command);
  addReadingOptions(command);
}
