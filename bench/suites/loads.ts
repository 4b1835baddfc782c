import { readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { open } from 'bitloom';
import { longText, readings, wideTable } from '../datasets/files.js';
import { lineitem } from '../datasets/tpch.js';
import type { Bench, Suite } from '../harness/bench.js';
import { runBitloom } from '../harness/child.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import type { Dataset } from '../harness/dataset.js';
import { connectDuckDb } from '../harness/duckdb.js';
import { cached, DATA_FOLDER } from '../harness/folders.js';

/** DuckDB writes the files, so that none of them favours Bitloom. */
const COPY_OPTIONS = {
  csv: 'FORMAT csv, HEADER, FORCE_QUOTE *',
  'csv.gz': 'FORMAT csv, HEADER, COMPRESSION gzip',
  jsonl: 'FORMAT json',
  parquet: 'FORMAT parquet',
  'zstd.parquet': 'FORMAT parquet, COMPRESSION zstd',
};

function fileOf(dataset: Dataset, extension: keyof typeof COPY_OPTIONS): Promise<string> {
  const { name } = dataset.tables[0];
  return cached(join(DATA_FOLDER, dataset.name, `copy-of-${name}.${extension}`), async (path) => {
    const duckdb = await connectDuckDb(await duckDbDatabase(dataset), { readOnly: true });
    await duckdb.run(`COPY ${name} TO '${path}' (${COPY_OPTIONS[extension]})`);
    duckdb.close();
  });
}

/** DuckDB has no Arrow writer without an extension. */
function arrowFileOf(dataset: Dataset): Promise<string> {
  const { name } = dataset.tables[0];
  return cached(join(DATA_FOLDER, dataset.name, `copy-of-${name}.arrow`), async (path) => {
    const db = await open(await bitloomDatabase(dataset), { readOnly: true });
    await db.export(`SELECT * FROM ${name}`, path, { format: 'arrow' });
    await db.close();
  });
}

/** From this scale on, one load takes long enough to be timed well. */
const SINGLE_RUN_SCALE = 10;

interface Workload {
  readonly name: string;
  readonly target: number;
  readonly file: () => Promise<string>;
  /** By default DuckDB creates a table from the same file. */
  readonly duckdb?: () => Promise<string>;
}

/** Each run opens a new database, loads it durably, and closes it. */
async function compareLoads(bench: Bench, { name, target, file, duckdb: statements }: Workload): Promise<void> {
  if (!bench.wants(name)) return;
  const input = await file();
  const sql = (await statements?.()) ?? `CREATE TABLE t AS FROM '${input}'`;
  const path = bench.scratch('db');
  const count = 'SELECT count(*) FROM t';
  const clear = (): Promise<void> => rm(path, { recursive: true, force: true });
  await bench.compare({
    name,
    target,
    runs: bench.quick || bench.scale >= SINGLE_RUN_SCALE ? 1 : 3,
    before: clear,
    contenders: {
      async bitloom() {
        const db = await open(path);
        await db.load('t', input);
        const { rows } = await db.query(count);
        await db.close();
        return rows;
      },
      async duckdb() {
        const db = await connectDuckDb(path);
        await db.run(`${sql}; CHECKPOINT`);
        const rows = await db.rows(count);
        db.close();
        return rows;
      },
    },
  });
  await clear();
  await bench.measure({ name: `${name}: peak memory`, unit: 'MB', limit: 1000 }, async () => ({
    bitloom: runBitloom('load', path, 't', input).peakMegabytes,
  }));
  await clear();
}

async function megabytes(path: string): Promise<number> {
  const status = await stat(path);
  if (!status.isDirectory()) return status.size / 1e6;
  const sizes = await Promise.all((await readdir(path)).map((name) => megabytes(join(path, name))));
  return sizes.reduce((sum, size) => sum + size, 0);
}

export const suite: Suite = {
  title: 'Loading a file into a new database',
  async run(bench) {
    const items = lineitem(bench.scale);
    const { file, definition } = items.tables[0];
    const compareFile = (name: string, dataset: Dataset, extension: keyof typeof COPY_OPTIONS): Promise<void> =>
      compareLoads(bench, { name, target: extension === 'csv' ? 1.5 : 1, file: () => fileOf(dataset, extension) });

    bench.group('lineitem');
    await compareLoads(bench, {
      name: 'lineitem.tbl',
      target: 2,
      file,
      duckdb: async () => `CREATE TABLE t ${definition}; COPY t FROM '${await file()}' (DELIMITER '|', HEADER false)`,
    });
    await bench.measure({ name: 'lineitem: size on disk', unit: 'MB', target: 1 }, async () => ({
      bitloom: await megabytes(await bitloomDatabase(items)),
      duckdb: await megabytes(await duckDbDatabase(items)),
    }));
    await compareFile('lineitem, quoted CSV', items, 'csv');
    await compareFile('lineitem, gzipped CSV', items, 'csv.gz');
    await compareFile('lineitem, JSON Lines', items, 'jsonl');
    await compareFile('lineitem, Parquet', items, 'parquet');
    await compareFile('lineitem, Parquet with zstd', items, 'zstd.parquet');
    await compareLoads(bench, {
      name: 'lineitem, Arrow (DuckDB: Parquet)',
      target: 1,
      file: () => arrowFileOf(items),
      duckdb: async () => `CREATE TABLE t AS FROM '${await fileOf(items, 'parquet')}'`,
    });

    bench.group('Other shapes');
    for (const [shape, make] of Object.entries({ '200 columns': wideTable, 'long text': longText, readings })) {
      await compareFile(`${shape}, quoted CSV`, make(bench.scale), 'csv');
      await compareFile(`${shape}, JSON Lines`, make(bench.scale), 'jsonl');
      await compareFile(`${shape}, Parquet`, make(bench.scale), 'parquet');
    }
  },
};
