import { CONTAINERS, PART_TYPES, PRIORITIES, REGIONS } from '../../fixtures/tpch/domains.js';
import { dateRange, TPCH_INDEXES, tpch } from '../datasets/tpch.js';
import { brand, NATION_NAMES } from '../datasets/tpch-queries.js';
import type { Queries, Suite } from '../harness/bench.js';

const STAR_JOINS: Queries = {
  'count: one dimension (0.1%)': (random) => `
    SELECT count(*) FROM lineitem JOIN part ON l_partkey = p_partkey
    WHERE p_brand = '${brand(random)}' AND p_container = '${random.pick(CONTAINERS)}'`,
  'count: two dimensions (0.16%)': (random) => `
    SELECT count(*) FROM lineitem JOIN part ON l_partkey = p_partkey JOIN supplier ON l_suppkey = s_suppkey
    WHERE p_brand = '${brand(random)}' AND s_nationkey = ${random.between(0, 24)}`,
  'revenue by brand: one dimension (0.7%)': (random) => `
    SELECT p_brand, sum(l_extendedprice * (1 - l_discount)) FROM lineitem JOIN part ON l_partkey = p_partkey
    WHERE p_type = '${random.pick(PART_TYPES)}' GROUP BY p_brand`,
  'revenue by nation: a snowflake (0.13%)': (random) => `
    SELECT n_name, sum(l_extendedprice) FROM lineitem, part, supplier, nation, region
    WHERE l_partkey = p_partkey AND l_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_regionkey = r_regionkey
      AND r_name = '${random.pick(REGIONS)}' AND p_type = '${random.pick(PART_TYPES)}'
    GROUP BY n_name`,
  'quantity by mode: with a fact filter (0.15%)': (random) => `
    SELECT l_shipmode, sum(l_quantity) FROM lineitem, supplier, nation
    WHERE l_suppkey = s_suppkey AND s_nationkey = n_nationkey AND n_name = '${random.pick(NATION_NAMES)}'
      AND l_shipdate ${dateRange(random, 90)}
    GROUP BY l_shipmode`,
  'revenue by size: three dimensions (0.02%)': (random) => `
    SELECT p_size, sum(l_extendedprice) FROM lineitem, orders, part, supplier
    WHERE l_orderkey = o_orderkey AND l_partkey = p_partkey AND l_suppkey = s_suppkey
      AND o_orderpriority = '${random.pick(PRIORITIES)}' AND o_orderdate ${dateRange(random, 365)}
      AND p_brand = '${brand(random)}' AND s_nationkey < ${random.between(4, 6)}
    GROUP BY p_size`,
};

/** Each pattern looks selective to a planner, and every row matches it. */
const USELESS_FILTERS: Queries = {
  'every part passes': (random) => `
    SELECT sum(l_quantity * p_size) FROM lineitem JOIN part ON l_partkey = p_partkey
    WHERE p_name LIKE '% % %' AND l_linenumber <= ${random.between(7, 99)}`,
  'every supplier passes': (random) => `
    SELECT s_nationkey, sum(l_quantity) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey
    WHERE s_name LIKE '%plier#%' AND l_linenumber <= ${random.between(7, 99)} GROUP BY s_nationkey`,
};

export const suite: Suite = {
  title: 'Star joins',
  async run(bench) {
    const engines = await bench.open(tpch(bench.scale), { indexes: TPCH_INDEXES });
    bench.group('Star joins that keep under 1% of the facts', { mean: 5 });
    await bench.queries(engines, STAR_JOINS);

    const unfiltered = engines.bitloom.session();
    await unfiltered.query('SET enable_bitmap_filter = off');
    const contenders = {
      bitloom: engines.contenders.bitloom,
      'filters-off': async (sql: string) => (await unfiltered.query(sql)).rows,
    };
    bench.group('A join filter that turns out useless', { floor: 1 / 1.05 });
    await bench.queries({ contenders }, USELESS_FILTERS);
  },
};
