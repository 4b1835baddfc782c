import { crc32 } from 'node:zlib';
import { COMMENT_WORDS, lineitem } from '../datasets/tpch.js';
import type { Bench, Engines, Suite } from '../harness/bench.js';

const TARGET = 1.5;
const RUNS = 3;
/** About a third of the text of `l_comment`, for each unit of scale. */
const TEXT_MEMORY_LIMIT = 50 * 2 ** 20;
const COLUMNS = 'l_orderkey, l_partkey, l_extendedprice, l_shipdate, l_shipmode, l_comment';
const PART_KEY = 1;

/**
 * Times a million rows at scale 1 and above. DuckDB's Node client has no Arrow output, so it is timed to its own columnar
 * chunks, with nothing converted. Off the clock, all of one column is compared, in order if the query has one.
 */
function millionRows(bench: Bench, { bitloom, duckdb }: Engines, name: string, order?: string): Promise<void> {
  const digest = (keys: Iterable<unknown>): number => {
    const numbers = Float64Array.from(keys, Number);
    return crc32(order ? numbers : numbers.sort());
  };
  return bench.compare({
    name,
    runs: RUNS,
    input(random) {
      const first = random.between(1, Math.max(1, 6e6 * bench.scale - 1e6));
      return `SELECT ${COLUMNS} FROM lineitem WHERE l_orderkey BETWEEN ${first} AND ${first + 999_999}
        ${order ? `ORDER BY ${order}, l_partkey` : ''}`;
    },
    contenders: {
      async bitloom(sql) {
        const table = await (await bitloom.query(sql)).toArrow();
        return () => digest(table.getChildAt(PART_KEY) ?? []);
      },
      async duckdb(sql) {
        const result = await duckdb.connection.run(sql);
        return async () => digest((await result.fetchAllChunks()).flatMap((chunk) => chunk.getColumnValues(PART_KEY)));
      },
    },
  });
}

export const suite: Suite = {
  title: 'Whole sorts, large results and long text',
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const engines = await bench.open(dataset);
    bench.group('A million rows out as Arrow', { floor: TARGET });
    await millionRows(bench, engines, 'in any order');
    await millionRows(bench, engines, 'sorted by a date and a number', 'l_shipdate, l_extendedprice DESC');
    await millionRows(bench, engines, 'sorted by text', 'l_comment');
    await bench.closeEngines();

    const memoryLimit = Math.round(TEXT_MEMORY_LIMIT * Math.max(1, bench.scale));
    bench.group(`Text scans, both engines limited to ${Math.round(memoryLimit / 2 ** 20)} MiB`, { floor: TARGET });
    await bench.queries(await bench.open(dataset, { memoryLimit }), {
      "LIKE '%word%'": (random) =>
        `SELECT count(*) FROM lineitem WHERE l_comment LIKE '%${random.pick(COMMENT_WORDS)}%'`,
      'longest and last text by group': (random) => `
        SELECT l_returnflag, max(length(l_comment)) AS longest, max(l_comment) AS latest FROM lineitem
        WHERE l_quantity <> ${random.between(1, 50)} GROUP BY l_returnflag`,
    });
  },
};
