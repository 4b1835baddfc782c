import { ANALYST_QUERIES } from '../datasets/analyst-queries.js';
import { TPCH_INDEXES, tpch } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Suite } from '../harness/bench.js';
import { freshDatabases } from '../harness/databases.js';

export const suite: Suite = {
  title: 'Fresh: TPC-H with indexes',
  async run(bench) {
    const databases = await freshDatabases(tpch(bench.scale), { indexes: TPCH_INDEXES });
    await bench.freshQueries(databases, [
      {
        name: 'The 22 TPC-H queries, once each in a new process',
        goal: { mean: 1.5, floor: 0.8 },
        queries: tpchQueries(bench.scale),
      },
      { name: 'Other shapes, once each, later in that process', goal: { mean: 2 }, queries: ANALYST_QUERIES },
    ]);
  },
};
