import { TPCH_INDEXES, tpch } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Suite } from '../harness/bench.js';
import { freshDatabases } from '../harness/databases.js';

export const suite: Suite = {
  title: 'Fresh: TPC-H with indexes',
  async run(bench) {
    const databases = await freshDatabases(tpch(bench.scale), { indexes: TPCH_INDEXES });
    bench.group('The 22 TPC-H queries, once each in a new process', { mean: 1.5, floor: 0.8 });
    await bench.freshQueries(databases, tpchQueries(bench.scale));
  },
};
