// Each engine's copy of a dataset, loaded once and kept.
import { readdirSync, readFileSync } from 'node:fs';
import { copyFile, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type Database, open } from 'bitloom';
import { type Dataset, eachIndex, fingerprint, type Indexes } from './dataset.js';
import { connectDuckDb, type DuckDb } from './duckdb.js';
import { cached, DATA_FOLDER, WORK_FOLDER } from './folders.js';
import type { FreshDatabases } from './fresh/run.js';
import { copyToLanceDb } from './lancedb.js';
import { SUBJECT } from './results.js';

const BITLOOM_FOLDER = join(WORK_FOLDER, 'databases');

/** Changes with the code that writes files, so that no figure comes from files that older code laid out. */
function storageVersion(): string {
  const files = ['src/segment', 'src/index', 'src/table'].flatMap((folder) =>
    readdirSync(folder, { recursive: true, encoding: 'utf8' }).map((file) => join(folder, file)),
  );
  return fingerprint(files.filter((file) => file.endsWith('.ts')).map((file) => readFileSync(file, 'utf8')));
}

export function forgetBitloomDatabases(): Promise<void> {
  return rm(BITLOOM_FOLDER, { recursive: true, force: true });
}

export async function createIndexes(db: Database, indexes: Indexes): Promise<void> {
  for (const { table, column, method } of eachIndex(indexes)) {
    await db.query(`CREATE INDEX ${column} ON ${table} (${column}) USING ${method}`);
  }
  await db.waitForJobs();
}

export async function bitloomDatabase(dataset: Dataset, indexes: Indexes = {}): Promise<string> {
  const version = storageVersion();
  const kept = await readdir(BITLOOM_FOLDER).catch((): string[] => []);
  if (!kept.includes(version)) await forgetBitloomDatabases();
  const name = `${dataset.name}-${fingerprint([dataset.tables, indexes])}`;
  return cached(join(BITLOOM_FOLDER, version, name), async (path) => {
    const db = await open(path);
    for (const table of dataset.tables) {
      await db.query(`CREATE TABLE ${table.name} ${table.definition}`);
      await db.load(table.name, await table.file());
    }
    await createIndexes(db, indexes);
    for (const sql of dataset.changes ?? []) await db.query(sql);
    await db.waitForJobs();
    await db.close();
  });
}

async function changeDuckDb(path: string, change: (duckdb: DuckDb) => Promise<void>): Promise<void> {
  const duckdb = await connectDuckDb(path);
  await change(duckdb);
  await duckdb.run('ANALYZE; CHECKPOINT');
  duckdb.close();
}

export function duckDbDatabase(dataset: Dataset): Promise<string> {
  return cached(join(DATA_FOLDER, dataset.name, `plain-${fingerprint(dataset.tables)}.duckdb`), (path) =>
    changeDuckDb(path, async (duckdb) => {
      for (const table of dataset.tables) {
        await duckdb.run(`CREATE TABLE ${table.name} ${table.definition}`);
        await duckdb.load(table.name, await table.file());
      }
      for (const sql of dataset.changes ?? []) await duckdb.run(sql);
    }),
  );
}

export function duckDbArtDatabase(dataset: Dataset, indexes: Indexes): Promise<string> {
  return cached(
    join(DATA_FOLDER, dataset.name, `art-${fingerprint([dataset.tables, indexes])}.duckdb`),
    async (path) => {
      await copyFile(await duckDbDatabase(dataset), path);
      await changeDuckDb(path, async (duckdb) => {
        for (const { table, column } of eachIndex(indexes)) {
          await duckdb.run(`CREATE INDEX ${table}_${column} ON ${table} (${column})`);
        }
      });
    },
  );
}

/** The contenders of a fresh run. `art` adds a second DuckDB with those indexes. */
export async function freshDatabases(
  dataset: Dataset,
  { indexes, art, memoryLimit }: { indexes?: Indexes; art?: Indexes; memoryLimit?: number },
): Promise<FreshDatabases> {
  return {
    [SUBJECT]: { engine: 'bitloom', path: await bitloomDatabase(dataset, indexes), memoryLimit },
    duckdb: { engine: 'duckdb', path: await duckDbDatabase(dataset), memoryLimit },
    ...(art && { 'duckdb-art': { engine: 'duckdb', path: await duckDbArtDatabase(dataset, art), memoryLimit } }),
  };
}

export function lanceDatabase(dataset: Dataset, table: string, columns: readonly string[]): Promise<string> {
  return cached(join(DATA_FOLDER, dataset.name, `lance-${fingerprint([table, columns])}`), async (path) => {
    const source = await open(await bitloomDatabase(dataset), { readOnly: true });
    await copyToLanceDb(source, path, table, columns);
    await source.close();
  });
}
