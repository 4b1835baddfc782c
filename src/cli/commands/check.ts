import { dirname } from 'node:path';
import type { Command } from 'commander';
import { BitloomError } from '../../api/index.js';
import { examples, memoryLimitOption, type ResourceOptions, threadsOption } from '../options.js';
import { withProgress } from '../output/progress.js';
import { counted } from '../output/quantities.js';
import { escapeControls, note, print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

async function check(path: string, options: ResourceOptions): Promise<void> {
  const { problems, setAside } = await withDatabase(path, { ...options, readOnly: true }, (db, signal) =>
    withProgress('checking', 'segments', (onProgress) => db.check({ signal, onProgress })),
  );
  for (const problem of problems) await print(`${escapeControls(problem.message)}\n`);
  if (setAside.length > 0) {
    const found = `${dirname(setAside[0])} holds ${counted(setAside.length, 'files')} that no commit names`;
    note(`${found}, as a crash leaves. If no rows are missing, remove that directory.`);
  }
  if (problems.length > 0) throw new BitloomError('corrupt', `${path} has ${counted(problems.length, 'problems')}`);
  await print('ok\n');
}

export function addCheckCommand(program: Command): void {
  program
    .command('check')
    .summary('look for damage')
    .description('Verifies every checksum and compares each index with its column. Prints each problem, or "ok".')
    .argument('<db>', 'the database directory')
    .addOption(threadsOption())
    .addOption(memoryLimitOption())
    .addHelpText('after', examples('bitloom check shop.db'))
    .action(check);
}
