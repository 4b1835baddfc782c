import { rm } from 'node:fs/promises';
import { longText, readings, wideTable } from '../datasets/files.js';
import { lineitem } from '../datasets/tpch.js';
import type { Bench, Suite } from '../harness/bench.js';
import { runModule } from '../harness/child.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import type { Dataset } from '../harness/dataset.js';
import { connectDuckDb } from '../harness/duckdb.js';

/** By Bitloom's format, DuckDB's. It has no Arrow writer without an extension, so its cheapest binary one stands in. */
const FORMATS = {
  csv: 'FORMAT csv, HEADER',
  jsonl: 'FORMAT json',
  parquet: 'FORMAT parquet',
  arrow: 'FORMAT parquet, COMPRESSION uncompressed',
} as const;

type Format = keyof typeof FORMATS;

/** From this scale on, each export takes long enough that one run of it will do, and disk space is short. */
const LARGE_SCALE = 10;

/** Caches fill half of whatever the limit is, so only a stated one shows whether an export's memory is bounded. */
const MEMORY_LIMIT = 512 * 2 ** 20;

/** lineitem takes 2.2 GB as JSON Lines for each unit of scale, so a file holds no more than this many units. */
const MOST_SCALE_IN_JSON_FILE = 4;
const ORDER_KEYS_PER_SCALE = 6e6;

const SHAPES = { lineitem, '200 columns': wideTable, 'long text': longText, readings };

function peakMegabytes(database: string, sql: string, path: string): number {
  return runModule(`
    import { open } from 'bitloom';
    const db = await open(${JSON.stringify(database)}, { readOnly: true, memoryLimit: ${MEMORY_LIMIT} });
    await db.export(${JSON.stringify(sql)}, ${JSON.stringify(path)}, { format: 'parquet' });
    await db.close();`).peakMegabytes;
}

/** Makes both engines' databases without keeping a text file. Bitloom's is filled from DuckDB's, through Parquet. */
async function prepareLarge(bench: Bench, dataset: Dataset): Promise<void> {
  const [table] = dataset.tables;
  const readOnce = async (
    make: (dataset: Dataset) => Promise<string>,
    file: () => Promise<string>,
  ): Promise<string> => {
    let input: Promise<string> | undefined;
    const note = (): Promise<string> => {
      input = file();
      return input;
    };
    const database = await make({ ...dataset, tables: [{ ...table, file: note }] });
    if (input) await rm(await input);
    return database;
  };
  const theirs = await readOnce(duckDbDatabase, table.file);
  await readOnce(bitloomDatabase, async () => {
    const [duckdb, path] = [await connectDuckDb(theirs, { readOnly: true }), bench.scratch('rows.parquet')];
    await duckdb.run(`COPY ${table.name} TO '${path}' (COMPRESSION uncompressed)`);
    duckdb.close();
    return path;
  });
}

/** The queries that between them give all of a table's rows, one to a file. */
function queriesFor(table: string, format: Format, scale: number): string[] {
  const files = table === 'lineitem' && format === 'jsonl' ? Math.ceil(scale / MOST_SCALE_IN_JSON_FILE) : 1;
  if (files === 1) return [`SELECT * FROM ${table}`];
  const keys = Math.ceil((ORDER_KEYS_PER_SCALE * scale) / files);
  return Array.from(
    { length: files },
    (_, file) => `SELECT * FROM ${table} WHERE l_orderkey BETWEEN ${file * keys + 1} AND ${(file + 1) * keys}`,
  );
}

const memoryName = (shape: string): string => `${shape}: peak memory, with a limit of 512 MiB`;

async function measureShape(bench: Bench, shape: string, dataset: Dataset): Promise<void> {
  const large = bench.scale >= LARGE_SCALE;
  if (large) await prepareLarge(bench, dataset);
  const { bitloom, duckdb } = await bench.open(dataset);
  const table = dataset.tables[0].name;
  const path = bench.scratch('export');
  const remove = (): Promise<void> => rm(path, { force: true });
  bench.group(shape);
  for (const format of Object.keys(FORMATS) as Format[]) {
    const queries = queriesFor(table, format, bench.scale);
    for (const [file, sql] of queries.entries()) {
      await bench.compare({
        name: `${shape}, ${format}${queries.length > 1 ? `, file ${file + 1} of ${queries.length}` : ''}`,
        target: 1,
        runs: bench.quick || large ? 1 : 3,
        before: remove,
        contenders: {
          bitloom: async () => void (await bitloom.export(sql, path, { format })),
          duckdb: () => duckdb.run(`COPY (${sql}) TO '${path}' (${FORMATS[format]})`),
        },
      });
    }
  }
  await remove();
  await bench.closeEngines();
  await bench.measure({ name: memoryName(shape), unit: 'MB', limit: 1000 }, async () => ({
    bitloom: peakMegabytes(await bitloomDatabase(dataset), `SELECT * FROM ${table}`, path),
  }));
  await remove();
}

export const suite: Suite = {
  title: 'Exporting a whole table to a file',
  async run(bench) {
    const all = Object.entries(SHAPES);
    const wanted = all.filter(([shape]) =>
      [memoryName(shape), ...Object.keys(FORMATS).map((format) => `${shape}, ${format}`)].some((name) =>
        bench.wants(name),
      ),
    );
    // With --setup none is wanted, and all are prepared.
    for (const [shape, make] of wanted.length > 0 ? wanted : all) await measureShape(bench, shape, make(bench.scale));
  },
};
