import type { Command } from 'commander';
import { examples } from '../options.js';
import { schemaSource } from '../output/schema-source.js';
import { print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

async function printTypes(path: string): Promise<void> {
  await print(schemaSource(await withDatabase(path, { readOnly: true }, (db) => db.contents())));
}

export function addTypesCommand(program: Command): void {
  program
    .command('types')
    .summary('print the tables and views as a TypeScript schema')
    .description('Prints the type to give open<Schema>(), so that the compiler checks names, filters and rows.')
    .argument('<db>', 'the database directory')
    .addHelpText('after', examples('bitloom types shop.db > schema.ts'))
    .action(printTypes);
}
