import { Command, CommanderError } from 'commander';
import manifest from '../../package.json' with { type: 'json' };
import { addAdviseCommand } from './commands/advise.js';
import { addCheckCommand } from './commands/check.js';
import { addExploreCommand } from './commands/explore.js';
import { addInfoCommand } from './commands/info.js';
import { addLoadCommand } from './commands/load.js';
import { addServeCommand } from './commands/serve.js';
import { addSnapshotCommand } from './commands/snapshot.js';
import { addSparkConfigCommand } from './commands/spark-config.js';
import { addSqlCommand } from './commands/sql.js';
import { addTpchCommand } from './commands/tpch.js';
import { addTypesCommand } from './commands/types.js';
import { examples } from './options.js';
import { reportError } from './output/errors.js';
import { escapeLines, OutputClosed, USAGE_OUTPUT } from './output/terminal.js';

const FAILED = 1;
const WRONG_USAGE = 2;

function createProgram(): Command {
  const program = new Command('bitloom')
    .description('An embedded analytics database whose filters run on bitmap indexes. A database is a directory.')
    .version(manifest.version)
    .exitOverride()
    .showHelpAfterError('(add --help for usage and examples)')
    .configureOutput({ ...USAGE_OUTPUT, outputError: (text, write) => write(escapeLines(text)) })
    .addHelpText(
      'after',
      examples(
        'bitloom load my.db trips trips.csv',
        'bitloom advise my.db trips',
        'bitloom sql my.db "CREATE INDEX city ON trips (city) USING BITMAP"',
        `bitloom sql my.db "SELECT count(*) FROM trips WHERE city = 'Oslo'"`,
      ),
    );

  addSqlCommand(program);
  addLoadCommand(program);
  addExploreCommand(program);
  addInfoCommand(program);
  addTypesCommand(program);
  addAdviseCommand(program);
  addCheckCommand(program);
  addSnapshotCommand(program);
  addServeCommand(program);
  addSparkConfigCommand(program);
  addTpchCommand(program);
  return program;
}

/** Runs one command line, and gives its exit status. */
export async function main(args: readonly string[]): Promise<number> {
  try {
    await createProgram().parseAsync(args, { from: 'user' });
    return 0;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? 0 : WRONG_USAGE;
    if (error instanceof OutputClosed) return 0;
    reportError(error);
    return FAILED;
  }
}
