import { LINEITEM_ART, LINEITEM_INDEXES, lineitem, supplierKey } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { runBitloom, runDuckDb, runModule } from '../harness/child.js';
import { bitloomDatabase, duckDbArtDatabase, duckDbDatabase } from '../harness/databases.js';
import type { Comparison } from '../harness/timing.js';

function inBitloom(path: string, sql: string): string {
  return runModule(`
    import { open } from 'bitloom';
    const db = await open(${JSON.stringify(path)}, { readOnly: true });
    console.log(String((await db.query(${JSON.stringify(sql)})).rows[0].n));
    await db.close();`).stdout;
}

const inDuckDb = (path: string, sql: string): string => runDuckDb(path, sql, { readOnly: true }).stdout;

export const suite: Suite = {
  title: 'Process start-up',
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const path = await bitloomDatabase(dataset, LINEITEM_INDEXES);
    const plain = await duckDbDatabase(dataset);
    const art = await duckDbArtDatabase(dataset, LINEITEM_ART);
    const compare = (name: string, bitloom: Comparison<string>['contenders'][string]): Promise<void> =>
      bench.compare({
        name,
        input: (random) => `SELECT count(*) AS n FROM lineitem WHERE l_suppkey = ${supplierKey(random, bench.scale)}`,
        runs: bench.quick ? 5 : 15,
        contenders: {
          bitloom,
          duckdb: async (sql) => inDuckDb(plain, sql),
          'duckdb-art': async (sql) => inDuckDb(art, sql),
        },
      });

    bench.group('A new process: open, one indexed count, exit', { floor: 1.5 });
    await compare('a script', async (sql) => inBitloom(path, sql));
    await compare('bitloom sql', async (sql) => runBitloom('sql', path, sql, '--format', 'csv', '--no-header').stdout);
  },
};
