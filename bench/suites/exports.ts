import { rm } from 'node:fs/promises';
import { longText, readings, wideTable } from '../datasets/files.js';
import { lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';

/** By Bitloom's format, DuckDB's. It has no Arrow writer without an extension, so its cheapest binary one stands in. */
const FORMATS = {
  csv: 'FORMAT csv, HEADER',
  jsonl: 'FORMAT json',
  parquet: 'FORMAT parquet',
  arrow: 'FORMAT parquet, COMPRESSION uncompressed',
} as const;

/** From this scale on, each export takes long enough that one run of it will do. */
const SINGLE_RUN_SCALE = 10;

export const suite: Suite = {
  title: 'Exporting a whole table to a file',
  async run(bench) {
    const shapes = { lineitem, '200 columns': wideTable, 'long text': longText, readings };
    for (const [shape, make] of Object.entries(shapes)) {
      const formats = (Object.keys(FORMATS) as (keyof typeof FORMATS)[]).filter((format) =>
        bench.wants(`${shape}, ${format}`),
      );
      if (formats.length === 0) continue;
      const dataset = make(bench.scale);
      const { bitloom, duckdb } = await bench.open(dataset);
      const sql = `SELECT * FROM ${dataset.tables[0].name}`;
      const path = bench.scratch('export');
      bench.group(shape, { floor: 1 });
      for (const format of formats) {
        await bench.compare({
          name: `${shape}, ${format}`,
          runs: bench.quick || bench.scale >= SINGLE_RUN_SCALE ? 1 : 3,
          before: () => rm(path, { force: true }),
          contenders: {
            bitloom: async () => void (await bitloom.export(sql, path, { format })),
            duckdb: () => duckdb.run(`COPY (${sql}) TO '${path}' (${FORMATS[format]})`),
          },
        });
      }
      await rm(path, { force: true });
      await bench.closeEngines();
    }
  },
};
