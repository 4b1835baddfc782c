import { join } from 'node:path';
import { ANALYSES, fileQueries, INDEXED_PERCENTILES, VISIT_INDEXES, visits } from '../datasets/product-analytics.js';
import type { Suite } from '../harness/bench.js';
import { freshDatabases } from '../harness/databases.js';
import type { Dataset } from '../harness/dataset.js';
import { connectDuckDb } from '../harness/duckdb.js';
import { cached, DATA_FOLDER } from '../harness/folders.js';

/** The rows as DuckDB writes them, in the format that the extension names. */
function fileOf(dataset: Dataset, extension: string): Promise<string> {
  return cached(join(DATA_FOLDER, dataset.name, `in-place.${extension}`), async (path) => {
    const duckdb = await connectDuckDb(':memory:');
    await duckdb.run(`COPY (${dataset.tables[0].query?.()}) TO '${path}' (FORMAT ${extension})`);
    duckdb.close();
  });
}

export const suite: Suite = {
  title: "Analysts' SQL, and files in place",
  async run(bench) {
    const dataset = visits(bench.scale);
    const inPlace = fileQueries(await fileOf(dataset, 'parquet'), await fileOf(dataset, 'csv'));
    const groups = [
      { name: 'Stored tables', goal: { mean: 2, floor: 1 }, queries: ANALYSES },
      { name: 'An indexed column', goal: { floor: 10 }, queries: INDEXED_PERCENTILES },
      { name: 'Files in place', goal: { floor: 1 }, queries: inPlace },
    ];
    await bench.freshQueries(
      await freshDatabases(dataset, { indexes: VISIT_INDEXES }),
      groups.map((group) => ({ ...group, name: `${group.name}, once each in a new process` })),
    );
    const engines = await bench.open(dataset, { indexes: VISIT_INDEXES });
    for (const { name, goal, queries } of groups) {
      bench.group(`${name}, warm`, goal);
      await bench.queries(
        engines,
        Object.fromEntries(Object.entries(queries).map(([key, query]) => [`warm: ${key}`, query])),
      );
    }
  },
};
