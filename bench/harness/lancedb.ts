// LanceDB is large, so it is installed on request, beside the data, from this folder's package.json and lock file.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Table as ArrowTable, type RecordBatch, tableToIPC } from 'apache-arrow';
import type { ColumnInfo, Database } from 'bitloom';
import { DATA_FOLDER } from './folders.js';

const PEERS_FOLDER = join(DATA_FOLDER, 'peers');
const requirePeer = createRequire(join(PEERS_FOLDER, 'package.json'));
/** Rows in one data file: LanceDB's own default. */
const FRAGMENT_ROWS = 1 << 20;

const DAY_MS = 86_400_000;

/** The part of LanceDB's interface that is used here. Its own types are there only once it is installed. */
export interface LanceTable {
  add(rows: ArrowTable): Promise<unknown>;
  countRows(filter: string): Promise<number>;
  createIndex(column: string, options: { config: unknown; replace: boolean }): Promise<void>;
}

interface LanceModule {
  connect(path: string): Promise<{
    openTable(name: string): Promise<LanceTable>;
    createTable(name: string, rows: ArrowTable): Promise<LanceTable>;
  }>;
  Index: { bitmap(): unknown };
}

const lance = (): LanceModule => requirePeer('@lancedb/lancedb');

export function hasLanceDb(): boolean {
  return existsSync(join(PEERS_FOLDER, 'node_modules/@lancedb/lancedb'));
}

export function installLanceDb(): void {
  if (hasLanceDb()) return;
  mkdirSync(PEERS_FOLDER, { recursive: true });
  for (const file of ['package.json', 'package-lock.json']) copyFileSync(join('bench', file), join(PEERS_FOLDER, file));
  execFileSync('npm', ['ci', '--ignore-scripts'], { cwd: PEERS_FOLDER, stdio: 'inherit' });
}

export async function openLanceTable(path: string, table: string): Promise<LanceTable> {
  return (await lance().connect(path)).openTable(table);
}

export function createLanceIndex(table: LanceTable, column: string): Promise<void> {
  return table.createIndex(column, { config: lance().Index.bitmap(), replace: true });
}

/** LanceDB refuses a BITMAP index on a decimal, float or date, so decimals go in unscaled and dates as day numbers. */
function storedAs({ name, type }: ColumnInfo): string {
  const scale = /^DECIMAL\(\d+, ?(\d+)\)/i.exec(type)?.[1];
  if (scale) return `(${name} * ${10 ** Number(scale)})::INT AS ${name}`;
  return /^DATE$/i.test(type) ? `(${name} - DATE '1970-01-01')::INT AS ${name}` : name;
}

/** Rewrites a condition for what `storedAs` gave. Decimals must be written with all their digits: 24.00. */
export function lanceFilter(condition: string): string {
  return condition
    .replace(/DATE '([\d-]+)'/g, (_, date) => String(Date.parse(date) / DAY_MS))
    .replace(/\b(\d+)\.(\d+)\b/g, (_, whole, fraction) => String(Number(whole + fraction)));
}

/** Copies some columns of a table, and gives each a BITMAP index. */
export async function copyToLanceDb(
  source: Database,
  path: string,
  name: string,
  columns: readonly string[],
): Promise<void> {
  // LanceDB needs the classes of its own copy of the library.
  const { tableFromIPC } = requirePeer('apache-arrow') as typeof import('apache-arrow');
  const database = await lance().connect(path);
  const described = (await source.info()).find((table) => table.name === name)?.columns ?? [];
  const items = described.filter((column) => columns.includes(column.name)).map(storedAs);
  let table: LanceTable | undefined;
  for await (const fragment of inFragments(source.stream(`SELECT ${items} FROM ${name}`))) {
    const rows = tableFromIPC(tableToIPC(fragment));
    if (table) await table.add(rows);
    else table = await database.createTable(name, rows);
  }
  if (!table) throw new Error(`${name} is empty`);
  for (const column of columns) await createLanceIndex(table, column);
}

async function* inFragments(batches: AsyncIterable<RecordBatch>): AsyncGenerator<ArrowTable> {
  let held = new ArrowTable();
  for await (const batch of batches) {
    held = new ArrowTable([...(held.numRows > 0 ? held.batches : []), batch]);
    if (held.numRows < FRAGMENT_ROWS) continue;
    yield held.slice(0, FRAGMENT_ROWS);
    held = held.slice(FRAGMENT_ROWS);
  }
  if (held.numRows > 0) yield held;
}
