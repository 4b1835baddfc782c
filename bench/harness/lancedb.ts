// LanceDB is large, so it is installed on request, beside the data, from this folder's package.json and lock file.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { type DuckDBResultReader, DuckDBTypeId } from '@duckdb/node-api';
import type * as Arrow from 'apache-arrow';
import type { DuckDb } from './duckdb.js';
import { DATA_FOLDER } from './folders.js';

const PEERS_FOLDER = join(DATA_FOLDER, 'peers');
const requirePeer = createRequire(join(PEERS_FOLDER, 'package.json'));
/** Rows in one data file: LanceDB's own default. */
const FRAGMENT_ROWS = 1 << 20;

const DAY_MS = 86_400_000;

/** The part of LanceDB's interface that is used here. Its own types are there only once it is installed. */
export interface LanceTable {
  add(rows: Arrow.Table): Promise<unknown>;
  countRows(filter: string): Promise<number>;
  createIndex(column: string, options: { config: unknown; replace: boolean }): Promise<void>;
}

interface LanceModule {
  connect(path: string): Promise<{
    openTable(name: string): Promise<LanceTable>;
    createTable(name: string, rows: Arrow.Table): Promise<LanceTable>;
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
function toVector(arrow: typeof Arrow, result: DuckDBResultReader): Arrow.Vector {
  const type = result.columnType(0);
  const values = result.getColumnsJS()[0] ?? [];
  switch (type.typeId) {
    case DuckDBTypeId.INTEGER:
      return arrow.vectorFromArray(values, new arrow.Int32());
    case DuckDBTypeId.BIGINT:
      return arrow.vectorFromArray(values, new arrow.Int64());
    case DuckDBTypeId.DECIMAL:
      return arrow.vectorFromArray(
        values.map((value) => Math.round(Number(value) * 10 ** type.scale)),
        new arrow.Int32(),
      );
    case DuckDBTypeId.DATE:
      return arrow.vectorFromArray(
        values.map((date) => Number(date) / DAY_MS),
        new arrow.Int32(),
      );
    case DuckDBTypeId.VARCHAR:
      return arrow.vectorFromArray(values, new arrow.Utf8());
    default:
      throw new Error(`no LanceDB type for ${type}`);
  }
}

/** Rewrites a condition for what `toVector` stored. Decimals must be written with all their digits: 24.00. */
export function lanceFilter(condition: string): string {
  return condition
    .replace(/DATE '([\d-]+)'/g, (_, date) => String(Date.parse(date) / DAY_MS))
    .replace(/\b(\d+)\.(\d+)\b/g, (_, whole, fraction) => String(Number(whole + fraction)));
}

/** Copies some columns of a DuckDB table, and gives each a BITMAP index. */
export async function copyToLanceDb(
  source: DuckDb,
  path: string,
  name: string,
  columns: readonly string[],
): Promise<void> {
  const arrow: typeof Arrow = requirePeer('apache-arrow');
  const database = await lance().connect(path);
  let table: LanceTable | undefined;
  for (let start = 0; ; start += FRAGMENT_ROWS) {
    const vectors: Record<string, Arrow.Vector> = {};
    for (const column of columns) {
      const result = await source.connection.runAndReadAll(
        `SELECT ${column} FROM ${name} WHERE rowid >= ${start} AND rowid < ${start + FRAGMENT_ROWS}`,
      );
      vectors[column] = toVector(arrow, result);
    }
    const rows = new arrow.Table(vectors);
    if (table === undefined) table = await database.createTable(name, rows);
    else if (rows.numRows > 0) await table.add(rows);
    if (rows.numRows < FRAGMENT_ROWS) break;
  }
  for (const column of columns) await createLanceIndex(table, column);
}
