import type { Command } from 'commander';
import {
  examples,
  memoryLimitOption,
  parsePort,
  spillDirectoryOption,
  spillLimitOption,
  threadsOption,
} from '../options.js';

export function addExploreCommand(program: Command): void {
  program
    .command('explore')
    .summary('see a database or a file in the browser, and slice it by clicking')
    .description('Opens a page in the browser. It never changes a database, and works beside a writer.')
    .argument('<source>', 'a database directory')
    .option('--port <port>', 'where to listen on 127.0.0.1 (default: any free port)', parsePort)
    .option('--no-open', 'only print the link')
    .addOption(threadsOption())
    .addOption(memoryLimitOption())
    .addOption(spillDirectoryOption())
    .addOption(spillLimitOption())
    .addHelpText('after', examples('bitloom explore shop.db'))
    .action(async (source, options) => (await import('../explore/explore.js')).explore(source, options));
}
