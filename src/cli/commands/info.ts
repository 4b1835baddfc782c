import type { Command } from 'commander';
import type { TableInfo } from '../../api/index.js';
import { examples } from '../options.js';
import { counted, formatBytes, formatCount } from '../output/quantities.js';
import { printTable } from '../output/table.js';
import { escapeControls, escapeLines, note, print } from '../output/terminal.js';
import { withDatabase } from '../with-database.js';

const SIZE_COLUMNS = [
  { name: 'size', numeric: true },
  { name: 'bytes a row', numeric: true },
];

async function printInfo(table: TableInfo): Promise<void> {
  const stored = table.rows + table.deletedRows;
  const sizes = (bytes: number): string[] => [formatBytes(bytes), stored === 0 ? '' : (bytes / stored).toFixed(2)];
  const rows =
    counted(table.rows, 'rows') + (table.deletedRows > 0 ? ` (and ${formatCount(table.deletedRows)} deleted)` : '');
  const facts = [rows, counted(table.segments, 'segments'), formatBytes(table.bytes), `${table.model} model`];
  await print(`${escapeControls(table.name)}: ${facts.join(', ')}\n\n`);
  await printTable(
    [{ name: 'column' }, { name: 'type' }, ...SIZE_COLUMNS],
    table.columns.map(({ name, type, bytes }) => [name, type, ...sizes(bytes)]),
  );
  if (table.indexes.length === 0) return;
  await print('\n');
  await printTable(
    [{ name: 'index' }, { name: 'column' }, { name: 'kind' }, { name: 'state' }, ...SIZE_COLUMNS],
    table.indexes.map(({ name, column, kind, state, bytes }) => [name, column, kind, state, ...sizes(bytes)]),
  );
}

async function info(path: string, { json }: { json?: boolean }): Promise<void> {
  const tables = await withDatabase(path, { readOnly: true }, async (db) => db.info());
  if (json) return print(`${escapeLines(JSON.stringify(tables, null, 2))}\n`);
  if (tables.length === 0) note(`${path} has no tables.`);
  for (const [i, table] of tables.entries()) {
    if (i > 0) await print('\n');
    await printInfo(table);
  }
}

export function addInfoCommand(program: Command): void {
  program
    .command('info')
    .summary('show the tables, with the size of each column and index')
    .description("Shows each table's rows and segments, and the bytes on disk of each column and index.")
    .argument('<db>', 'the database directory')
    .option('--json', 'print JSON, with sizes in bytes')
    .addHelpText('after', examples('bitloom info shop.db'))
    .action(info);
}
