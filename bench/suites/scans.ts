import { COMMENT_WORDS, dateRange, lineitem } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Suite } from '../harness/bench.js';

export const suite: Suite = {
  title: 'Scans',
  async run(bench) {
    const { scale } = bench;
    const engines = await bench.open(lineitem(scale));

    bench.group('One table, no useful index', { mean: 2, floor: 1 });
    await bench.queries(engines, {
      q01: tpchQueries(scale).q01,
      'top 100': (random) => `
        SELECT l_orderkey, l_linenumber, l_extendedprice, l_shipdate FROM lineitem WHERE l_quantity <> ${random.between(1, 50)}
        ORDER BY l_extendedprice DESC, l_orderkey, l_linenumber LIMIT 100`,
      "LIKE '%word%'": (random) =>
        `SELECT count(*) FROM lineitem WHERE l_comment LIKE '%${random.pick(COMMENT_WORDS)}%'`,
      'GROUP BY, 1.5 million groups a unit of scale': (random) => `
        SELECT l_orderkey, sum(l_extendedprice) AS total FROM lineitem WHERE l_quantity <> ${random.between(1, 50)}
        GROUP BY l_orderkey ORDER BY total DESC, l_orderkey LIMIT 10`,
      'GROUP BY, a million scattered groups': (random) => `
        SELECT l_extendedprice, count(*) AS n, sum(l_tax) FROM lineitem WHERE l_linenumber <> ${random.between(5, 7)}
        GROUP BY l_extendedprice ORDER BY n DESC, l_extendedprice LIMIT 10`,
      'count distinct': (random) =>
        `SELECT count(DISTINCT l_partkey) FROM lineitem WHERE l_shipdate ${dateRange(random, 1800)}`,
    });
  },
};
