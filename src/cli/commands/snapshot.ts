import type { Command } from 'commander';
import { examples } from '../options.js';
import { withProgress } from '../output/progress.js';
import { note } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

async function snapshot(path: string, destination: string): Promise<void> {
  await withDatabase(path, { readOnly: true }, (db, signal) =>
    withProgress('copying', 'files', (onProgress) => db.snapshot(destination, { signal, onProgress })),
  );
  note(`Copied ${path} to ${destination}.`);
}

export function addSnapshotCommand(program: Command): void {
  program
    .command('snapshot')
    .summary('make a consistent copy, even of a database in use')
    .description(
      'Copies the latest commit, with hard links where it can. A later write to either copy leaves the other as it was.',
    )
    .argument('<db>', 'the database directory')
    .argument('<dir>', 'where the copy goes: a new or empty directory')
    .addHelpText('after', examples('bitloom snapshot shop.db backups/monday.db'))
    .action(snapshot);
}
