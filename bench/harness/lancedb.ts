import { Table as ArrowTable, type RecordBatch, tableToIPC } from 'apache-arrow';
import type { ColumnInfo, Database } from 'bitloom';
import { requirePeer } from './peers.js';

/** Rows in one data file: LanceDB's own default. */
const FRAGMENT_ROWS = 1 << 20;

const DAY_MS = 86_400_000;

/** The part of LanceDB's interface that is used here. Its own types are there only once it is installed. */
export interface LanceTable {
  add(rows: ArrowTable): Promise<unknown>;
  query(): LanceQuery;
  countRows(filter: string): Promise<number>;
  createIndex(column: string, options: { config: unknown; replace: boolean }): Promise<void>;
}

interface LanceQuery {
  fullTextSearch(words: string): LanceQuery;
  where(filter: string): LanceQuery;
  select(columns: string[]): LanceQuery;
  limit(rows: number): LanceQuery;
  toArrow(): Promise<ArrowTable>;
}

interface LanceModule {
  connect(path: string): Promise<{
    openTable(name: string): Promise<LanceTable>;
    createTable(name: string, rows: ArrowTable): Promise<LanceTable>;
  }>;
  Index: { bitmap(): unknown; labelList(): unknown; fts(options: object): unknown };
}

const lance = (): LanceModule => requirePeer('@lancedb/lancedb');

export function lanceIndexes(): LanceModule['Index'] {
  return lance().Index;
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
  const described = (await source.info()).find((table) => table.name === name)?.columns ?? [];
  const items = described.filter((column) => columns.includes(column.name)).map(storedAs);
  const table = await createLanceTable(source, `SELECT ${items} FROM ${name}`, path, name);
  for (const column of columns) await createLanceIndex(table, column);
}

/** A table of a query's rows. */
export async function createLanceTable(source: Database, sql: string, path: string, name: string): Promise<LanceTable> {
  // LanceDB needs the classes of its own copy of the library.
  const { tableFromIPC } = requirePeer('apache-arrow') as typeof import('apache-arrow');
  const database = await lance().connect(path);
  let table: LanceTable | undefined;
  for await (const fragment of inFragments(source.stream(sql))) {
    const rows = tableFromIPC(tableToIPC(fragment));
    if (table) await table.add(rows);
    else table = await database.createTable(name, rows);
  }
  if (!table) throw new Error(`${name} is empty`);
  return table;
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
