import { TPCH_INDEXES, tpch } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Suite } from '../harness/bench.js';

export const suite: Suite = {
  title: 'TPC-H with indexes',
  async run(bench) {
    bench.group('The 22 TPC-H queries, with indexes', { mean: 3.5, floor: 1.5 });
    await bench.queries(await bench.open(tpch(bench.scale), { indexes: TPCH_INDEXES }), tpchQueries(bench.scale));
  },
};
