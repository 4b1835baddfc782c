// LanceDB is large, so it is installed on request, beside the data, from this folder's package.json and lock file.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { DuckDBTypeId } from '@duckdb/node-api';
import type * as Arrow from 'apache-arrow';
import type { DuckDb } from './duckdb.js';
import { DATA_FOLDER } from './folders.js';

const PEERS_FOLDER = join(DATA_FOLDER, 'peers');
const requirePeer = createRequire(join(PEERS_FOLDER, 'package.json'));
/** Rows in one data file: LanceDB's own default. */
const FRAGMENT_ROWS = 1 << 20;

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

/** Decimals become doubles: LanceDB reads a literal such as 0.05 as one, and then has no cast between it and its index. */
function arrowType(arrow: typeof Arrow, type: DuckDBTypeId): Arrow.DataType {
  switch (type) {
    case DuckDBTypeId.INTEGER:
      return new arrow.Int32();
    case DuckDBTypeId.BIGINT:
      return new arrow.Int64();
    case DuckDBTypeId.DECIMAL:
    case DuckDBTypeId.DOUBLE:
      return new arrow.Float64();
    case DuckDBTypeId.DATE:
      return new arrow.DateDay();
    case DuckDBTypeId.VARCHAR:
      return new arrow.Utf8();
    default:
      throw new Error(`no LanceDB type for ${DuckDBTypeId[type]}`);
  }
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
      vectors[column] = arrow.vectorFromArray(result.getColumnsJS()[0] ?? [], arrowType(arrow, result.columnTypeId(0)));
    }
    const rows = new arrow.Table(vectors);
    if (table === undefined) table = await database.createTable(name, rows);
    else if (rows.numRows > 0) await table.add(rows);
    if (rows.numRows < FRAGMENT_ROWS) break;
  }
  for (const column of columns) await createLanceIndex(table, column);
}
