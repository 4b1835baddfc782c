import type { Command } from 'commander';
import { examples, memoryLimitOption, type ResourceOptions, threadsOption } from '../options.js';
import { formatBytes, formatCount } from '../output/quantities.js';
import { printTable } from '../output/table.js';
import { escapeControls, print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

async function advise(path: string, table: string, options: ResourceOptions): Promise<void> {
  const advice = await withDatabase(path, { ...options, readOnly: true }, (db, signal) => db.advise(table, { signal }));
  await printTable(
    [
      { name: 'column' },
      { name: 'distinct', numeric: true },
      { name: 'index' },
      { name: 'size', numeric: true },
      { name: 'why' },
    ],
    advice.map(({ column, distinct, index, expectedBytes, reason }) => [
      column,
      formatCount(distinct),
      index,
      index === 'none' ? '' : formatBytes(expectedBytes),
      reason,
    ]),
  );
  const statements = new Set(advice.flatMap(({ statement }) => statement ?? []));
  if (statements.size > 0)
    await print('\nFor the columns that you filter or join on, paste these at the prompt of bitloom sql:\n');
  for (const statement of statements) await print(`  ${escapeControls(statement)};\n`);
}

export function addAdviseCommand(program: Command): void {
  program
    .command('advise')
    .summary('say which columns suit an index')
    .description('Says from the data which columns suit an index, of which kind, and what each would cost.')
    .argument('<db>', 'the database directory')
    .argument('<table>', 'the table to look at')
    .addOption(threadsOption())
    .addOption(memoryLimitOption())
    .addHelpText('after', examples('bitloom advise shop.db lineitem'))
    .action(advise);
}
