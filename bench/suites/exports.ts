import { rm } from 'node:fs/promises';
import { longText, readings, wideTable } from '../datasets/files.js';
import { lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { runModule } from '../harness/child.js';
import { bitloomDatabase } from '../harness/databases.js';

/** By Bitloom's format, DuckDB's. It has no Arrow writer without an extension, so its cheapest binary one stands in. */
const FORMATS = {
  csv: 'FORMAT csv, HEADER',
  jsonl: 'FORMAT json',
  parquet: 'FORMAT parquet',
  arrow: 'FORMAT parquet, COMPRESSION uncompressed',
} as const;

/** From this scale on, each export takes long enough that one run of it will do. */
const SINGLE_RUN_SCALE = 10;

/** Caches fill half of whatever the limit is, so only a stated one shows whether an export's memory is bounded. */
const MEMORY_LIMIT = 512 * 2 ** 20;

function peakMegabytes(database: string, sql: string, path: string): number {
  return runModule(`
    import { open } from 'bitloom';
    const db = await open(${JSON.stringify(database)}, { readOnly: true, memoryLimit: ${MEMORY_LIMIT} });
    await db.export(${JSON.stringify(sql)}, ${JSON.stringify(path)}, { format: 'parquet' });
    await db.close();`).peakMegabytes;
}

export const suite: Suite = {
  title: 'Exporting a whole table to a file',
  async run(bench) {
    const shapes = { lineitem, '200 columns': wideTable, 'long text': longText, readings };
    for (const [shape, make] of Object.entries(shapes)) {
      const formats = (Object.keys(FORMATS) as (keyof typeof FORMATS)[]).filter((format) =>
        bench.wants(`${shape}, ${format}`),
      );
      const memory = `${shape}: peak memory, with a limit of 512 MiB`;
      if (formats.length === 0 && !bench.wants(memory)) continue;
      const dataset = make(bench.scale);
      const { bitloom, duckdb } = await bench.open(dataset);
      const sql = `SELECT * FROM ${dataset.tables[0].name}`;
      const path = bench.scratch('export');
      bench.group(shape);
      for (const format of formats) {
        await bench.compare({
          name: `${shape}, ${format}`,
          target: 1,
          runs: bench.quick || bench.scale >= SINGLE_RUN_SCALE ? 1 : 3,
          before: () => rm(path, { force: true }),
          contenders: {
            bitloom: async () => void (await bitloom.export(sql, path, { format })),
            duckdb: () => duckdb.run(`COPY (${sql}) TO '${path}' (${FORMATS[format]})`),
          },
        });
      }
      await bench.closeEngines();
      await bench.measure({ name: memory, unit: 'MB', limit: 1000 }, async () => ({
        bitloom: peakMegabytes(await bitloomDatabase(dataset), sql, path),
      }));
      await rm(path, { force: true });
    }
  },
};
