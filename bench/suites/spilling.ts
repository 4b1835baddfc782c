import { lineitem } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';

/**
 * In bytes, for each unit of scale. A row of `lineitem` is 105 bytes with no lengths or pointers: 60 of numbers and dates
 * and 45 of text. Each input of an operator has every column of 11.8 million rows, which is over ten times this.
 */
const MEMORY_LIMIT = 120e6;

const COLUMNS = `l_orderkey l_partkey l_suppkey l_linenumber l_quantity l_extendedprice l_discount l_tax l_returnflag
  l_linestatus l_shipdate l_commitdate l_receiptdate l_shipinstruct l_shipmode l_comment`.split(/\s+/);

/** `lineitem` twice, with distinct keys. Once would need a limit so low that DuckDB fails. */
function doubled(quantity: number): string {
  const copy = (key: string): string =>
    `SELECT ${key} AS l_orderkey, ${COLUMNS.slice(1)} FROM lineitem WHERE l_quantity <> ${quantity}`;
  return `${copy('l_orderkey')} UNION ALL ${copy('-l_orderkey')}`;
}

/** Uses every column, so that no planner can drop one. */
const totalsOf = (table: string): string =>
  COLUMNS.map((column) => `max(${table}.${column}) AS ${table}_${column}`).join(', ');

const QUERIES: Readonly<Record<string, (rows: string) => string>> = {
  sort: (rows) => `
    SELECT sum(l_orderkey) AS keys, ${totalsOf('sorted')} FROM (
      SELECT * FROM (${rows}) chosen ORDER BY l_shipdate, l_extendedprice, l_orderkey, l_linenumber OFFSET 1000) sorted`,
  grouping: (rows) => `
    SELECT count(*) AS group_count, max(n) AS largest, ${totalsOf('grouped')} FROM (
      SELECT ${COLUMNS}, count(*) AS n FROM (${rows}) chosen GROUP BY ${COLUMNS}) grouped`,
  join: (rows) => `
    SELECT count(*) AS n, ${totalsOf('a')}, ${totalsOf('b')}
    FROM (${rows}) a JOIN (${rows}) b ON a.l_orderkey = b.l_orderkey AND a.l_linenumber = b.l_linenumber + 1`,
  window: (rows) => `
    SELECT sum(place) AS places, ${totalsOf('ranked')} FROM (
      SELECT *, rank() OVER (PARTITION BY l_partkey ORDER BY l_extendedprice) AS place FROM (${rows}) chosen) ranked`,
};

export const suite: Suite = {
  title: 'Work larger than memory',
  async run(bench) {
    bench.group('Ten times the memory limit that both engines have', { floor: 1 });
    for (const [name, query] of Object.entries(QUERIES)) {
      // The limit is a tenth of all that an operator takes in. With a tenth of one side of the join, DuckDB fails.
      const inputs = name === 'join' ? 2 : 1;
      const memoryLimit = Math.round(inputs * MEMORY_LIMIT * bench.scale);
      const { contenders, duckdb } = await bench.open(lineitem(bench.scale), { memoryLimit });
      // DuckDB's advice for work larger than memory.
      await duckdb.run('SET preserve_insertion_order = false');
      await bench.compare({
        name: `${name}, in ${memoryLimit / 1e6} MB`,
        input: (random) => query(doubled(random.between(1, 50))),
        contenders,
        runs: 1,
      });
      await bench.closeEngines();
    }
  },
};
