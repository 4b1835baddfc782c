// Questions that an analyst might ask of the TPC-H tables, in shapes that the 22 queries do not have.
import { COLORS, REGIONS, SEGMENTS, SHIP_MODES } from '../../fixtures/tpch/domains.js';
import type { Queries } from '../harness/bench.js';
import { dateRange } from './tpch.js';

export const ANALYST_QUERIES: Queries = {
  'monthly revenue, with a running total': (random) => `
    SELECT y, m, sum(revenue) OVER (PARTITION BY y ORDER BY m) AS so_far FROM (
      SELECT extract(year FROM o_orderdate) AS y, extract(month FROM o_orderdate) AS m, sum(o_totalprice) AS revenue
      FROM orders WHERE o_totalprice > ${random.between(1000, 50_000)} GROUP BY 1, 2) months`,
  'days in transit, by mode': (random) => `
    SELECT l_shipmode, avg(l_receiptdate - l_shipdate) AS mean, max(l_receiptdate - l_commitdate) AS latest
    FROM lineitem WHERE l_extendedprice > ${random.between(1000, 20_000)} GROUP BY l_shipmode`,
  'a histogram of order sizes': (random) => `
    SELECT CASE WHEN o_totalprice < ${random.between(20_000, 60_000)} THEN 'small'
      WHEN o_totalprice < ${random.between(150_000, 250_000)} THEN 'medium' ELSE 'large' END AS band,
      o_orderstatus, count(*) AS n
    FROM orders GROUP BY 1, 2`,
  "each nation's three best customers": (random) => `
    SELECT c_nationkey, c_custkey, spent FROM (
      SELECT c_nationkey, c_custkey, sum(o_totalprice) AS spent,
        row_number() OVER (PARTITION BY c_nationkey ORDER BY sum(o_totalprice) DESC, c_custkey) AS place
      FROM customer JOIN orders ON o_custkey = c_custkey
      WHERE c_mktsegment = '${random.pick(SEGMENTS)}' GROUP BY c_nationkey, c_custkey) ranked
    WHERE place <= 3`,
  'buyers by priority': (random) => `
    SELECT o_orderpriority, count(DISTINCT o_custkey) AS buyers, count(*) AS n
    FROM orders WHERE o_orderdate ${dateRange(random, 700)} GROUP BY o_orderpriority`,
  'cohorts by first order': (random) => `
    WITH firsts AS (
      SELECT o_custkey, min(o_orderdate) AS first_day, count(*) AS n FROM orders
      WHERE o_totalprice > ${random.between(50_000, 200_000)} GROUP BY o_custkey)
    SELECT extract(year FROM first_day) AS cohort, count(*) AS customers, avg(n) AS mean FROM firsts GROUP BY 1`,
  'days between orders': (random) => `
    SELECT avg(gap) AS mean, max(gap) AS longest FROM (
      SELECT o_orderdate - lag(o_orderdate) OVER (PARTITION BY o_custkey ORDER BY o_orderdate) AS gap
      FROM orders WHERE o_orderdate ${dateRange(random, 730)}) gaps`,
  'returns by manufacturer': (random) => `
    SELECT p_mfgr, count(*) FILTER (WHERE l_returnflag = 'R') AS returned, count(*) AS n, min(l_shipdate) AS since
    FROM lineitem JOIN part ON p_partkey = l_partkey
    WHERE l_shipmode = '${random.pick(SHIP_MODES)}' AND p_retailprice > ${random.between(1000, 1600)} GROUP BY p_mfgr`,
  'customers who lapsed': (random) => `
    SELECT count(*) AS n FROM (
      SELECT o_custkey FROM orders WHERE o_orderdate ${dateRange(random, 365)}
      EXCEPT SELECT o_custkey FROM orders WHERE o_orderdate ${dateRange(random, 180)}) lapsed`,
  'stock value by region and brand': (random) => `
    SELECT n_name, p_brand, sum(ps_supplycost * ps_availqty) AS worth
    FROM partsupp JOIN part ON p_partkey = ps_partkey JOIN supplier ON s_suppkey = ps_suppkey
      JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
    WHERE r_name = '${random.pick(REGIONS)}' GROUP BY n_name, p_brand HAVING count(*) > ${random.between(10, 100)}`,
  'product names by prefix': (random) => `
    SELECT upper(substring(p_name, 1, 3)) AS prefix, count(*) AS n, max(length(p_comment)) AS longest
    FROM part WHERE p_name NOT LIKE '%${random.pick(COLORS)}%' GROUP BY 1`,
  'the largest discounts given': (random) => `
    SELECT l_orderkey, l_linenumber, o_clerk, l_extendedprice * l_discount AS given
    FROM lineitem JOIN orders ON o_orderkey = l_orderkey WHERE o_orderdate ${dateRange(random, 365)}
    ORDER BY given DESC, l_orderkey, l_linenumber LIMIT 20`,
};
