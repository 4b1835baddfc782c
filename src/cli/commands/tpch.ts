import { type Command, InvalidArgumentError } from 'commander';
import { MAX_SCALE, TPCH_TABLES, tpchTable } from '../../../fixtures/tpch/schema.js';
import { interruptible } from '../interrupt.js';
import { examples, parseCount, parseList } from '../options.js';
import { withProgress } from '../output/progress.js';
import { note } from '../output/terminal.js';

interface GenerateOptions {
  readonly scale: number;
  readonly seed: number;
  readonly tables?: readonly string[];
}

const TABLE_NAMES = TPCH_TABLES.map(({ name }) => name);

function parseScale(text: string): number {
  const scale = Number(text);
  if (!(scale > 0 && scale <= MAX_SCALE)) throw new InvalidArgumentError(`Give a number above 0, up to ${MAX_SCALE}.`);
  return scale;
}

function parseTables(text: string, earlier?: readonly string[]): string[] {
  const names = parseList(text, earlier);
  if (!names.every(tpchTable)) throw new InvalidArgumentError(`The tables are ${TABLE_NAMES.join(', ')}.`);
  return names.map((name) => name.toLowerCase());
}

async function generate(folder: string, { scale, seed, tables = TABLE_NAMES }: GenerateOptions): Promise<void> {
  const { writeTable } = await import('../../../fixtures/tpch/generate.js');
  for (const table of tables) {
    const path = await interruptible((signal) =>
      withProgress(table, 'rows', (onProgress) => writeTable(folder, table, { scale, seed, signal, onProgress })),
    );
    note(`Wrote ${path}.`);
  }
}

export function addTpchCommand(program: Command): void {
  program
    .command('tpch')
    .description('make TPC-H test data')
    .command('generate')
    .summary('write the eight .tbl files')
    .description(
      "Writes TPC-H's eight .tbl files. The rows follow the specification's distributions, but are not dbgen's.",
    )
    .argument('<dir>', 'where the files go')
    .option('--scale <factor>', 'at 1, lineitem has six million rows and the files take 1.1 GB', parseScale, 1)
    .option('--seed <number>', 'the same seed gives the same files', parseCount, 1)
    .option('--tables <names>', 'only these tables', parseTables)
    .addHelpText(
      'after',
      examples('bitloom tpch generate --scale 0.1 data/', 'bitloom load shop.db lineitem data/lineitem.tbl'),
    )
    .action(generate);
}
