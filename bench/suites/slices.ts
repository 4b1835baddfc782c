import { SHIP_MODES } from '../../fixtures/tpch/domains.js';
import { LINEITEM_ART, LINEITEM_INDEXES, lineitem, supplierRows } from '../datasets/tpch.js';
import { tpchQueries } from '../datasets/tpch-queries.js';
import type { Bench, Engines, Suite } from '../harness/bench.js';

const FACETS = ['l_returnflag', 'l_linestatus', 'l_shipinstruct', 'l_linenumber', 'l_discount'];

/** DuckDB's best is one scan with grouping sets. */
function compareFacets(bench: Bench, { bitloom, duckdb }: Engines): Promise<void> {
  return bench.compare({
    name: 'counts per value of five columns, two terms',
    target: 8,
    input: (random) => ({ mode: random.pick(SHIP_MODES), quantity: random.between(10, 40) }),
    contenders: {
      async bitloom({ mode, quantity }) {
        const filter = { l_shipmode: mode, l_quantity: { lt: quantity } };
        const { facets } = await bitloom.facets('lineitem', { columns: FACETS, filter, limit: 100 });
        return () => Object.values(facets).flat();
      },
      duckdb: ({ mode, quantity }) =>
        duckdb.rows(`
          SELECT coalesce(${FACETS.map((column) => `${column}::TEXT`)}), count(*) FROM lineitem
          WHERE l_shipmode = '${mode}' AND l_quantity < ${quantity} GROUP BY GROUPING SETS (${FACETS})`),
    },
  });
}

export const suite: Suite = {
  title: 'Rows and aggregates through indexes',
  async run(bench) {
    const engines = await bench.open(lineitem(bench.scale), { indexes: LINEITEM_INDEXES, art: LINEITEM_ART });
    bench.group('Rows and aggregates through indexes');
    await bench.queries(
      engines,
      { "one supplier's rows": (random) => supplierRows(random, bench.scale) },
      { target: 4 },
    );
    const { q06 } = tpchQueries(bench.scale);
    await bench.queries(engines, { q06 }, { target: 10 });
    await compareFacets(bench, engines);

    bench.group('With the indexes switched off');
    await engines.bitloom.query('SET enable_bitmapscan = off');
    const { bitloom, duckdb } = engines.contenders;
    await bench.queries({ contenders: { bitloom, duckdb } }, { 'q06, no indexes': q06 }, { target: 5 });
  },
};
