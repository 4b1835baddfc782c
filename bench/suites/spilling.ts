import { open } from 'bitloom';
import { lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { bitloomDatabase, duckDbDatabase } from '../harness/databases.js';
import { connectDuckDb } from '../harness/duckdb.js';

/** A tenth of `lineitem` as it lies in memory, for each unit of scale. */
const MEMORY_LIMIT = 100 * 2 ** 20;

/** Each ends in a total that needs every row of the operator beneath it. */
const QUERIES: Readonly<Record<string, (filter: string) => string>> = {
  sort: (filter) => `
    SELECT sum(l_orderkey), max(l_comment), max(l_shipinstruct), sum(l_quantity) FROM (
      SELECT * FROM lineitem WHERE ${filter} ORDER BY l_shipdate, l_extendedprice, l_orderkey, l_linenumber OFFSET 1000) sorted`,
  grouping: (filter) => `
    SELECT count(*), max(n), max(total), max(mode) FROM (
      SELECT count(*) AS n, sum(l_extendedprice) AS total, min(l_shipmode) AS mode FROM lineitem WHERE ${filter}
      GROUP BY l_comment, l_shipinstruct) grouped`,
  join: (filter) => `
    SELECT count(*), max(a.l_comment), max(b.l_comment), sum(a.l_extendedprice - b.l_extendedprice)
    FROM (SELECT * FROM lineitem WHERE ${filter}) a
    JOIN lineitem b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber + 1`,
  window: (filter) => `
    SELECT sum(place), max(l_comment), max(l_shipinstruct) FROM (
      SELECT *, rank() OVER (PARTITION BY l_partkey ORDER BY l_extendedprice) AS place FROM lineitem WHERE ${filter}) ranked`,
};

export const suite: Suite = {
  title: 'Work larger than memory',
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const options = { readOnly: true, memoryLimit: Math.round(MEMORY_LIMIT * bench.scale) };
    const duckdb = await connectDuckDb(await duckDbDatabase(dataset), options);
    const bitloom = await open(await bitloomDatabase(dataset), options);
    const contenders = { bitloom: async (sql: string) => (await bitloom.query(sql)).rows, duckdb: duckdb.rows };
    try {
      bench.group(`Both engines limited to ${Math.round(options.memoryLimit / 2 ** 20)} MiB`);
      for (const [name, query] of Object.entries(QUERIES)) {
        await bench.compare({
          name,
          input: (random) => query(`l_quantity <> ${random.between(1, 50)}`),
          contenders,
          runs: 3,
          target: 1,
        });
      }
    } finally {
      duckdb.close();
      await bitloom.close();
    }
  },
};
