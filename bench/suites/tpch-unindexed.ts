import { tpch } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Suite } from '../harness/bench.js';

export const suite: Suite = {
  title: 'TPC-H without indexes',
  async run(bench) {
    bench.group('The 22 TPC-H queries, no indexes', { mean: 3 });
    await bench.queries(await bench.open(tpch(bench.scale)), tpchQueries(bench.scale));
  },
};
