import { Readable } from 'node:stream';
import { open } from 'bitloom';
import { generateTable } from '../../fixtures/tpch/generate.js';
import { supplierRows } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';

const NAME = "one supplier's rows";
const COLUMNS = { l_suppkey: 'INT', l_quantity: 'DECIMAL(15,2)', l_returnflag: 'VARCHAR(1)', l_commitdate: 'DATE' };

/** At scale 1 this is TPC-H's scale 100. The rows are streamed from the generator, and removed afterwards. */
export const suite: Suite = {
  title: '600 million rows',
  optIn: true,
  async run(bench) {
    if (!bench.wants(NAME)) return;
    const scale = 100 * bench.scale;
    const path = bench.scratch('warehouse');
    const db = await open(path, { memoryLimit: 4e9 });
    const definitions = Object.entries(COLUMNS).map(([name, type]) => `${name} ${type} NOT NULL`);
    await db.query(`CREATE TABLE lineitem (${definitions}, INDEX supplier (l_suppkey) USING BITMAP)`);
    const text = Readable.from(generateTable('lineitem', { scale, columns: Object.keys(COLUMNS) }));
    await db.load('lineitem', text, { format: 'tbl' });
    await db.waitForJobs();
    bench.files.keep('bitloom', path);

    bench.group(`Four columns of lineitem at TPC-H scale ${scale}, 4 GB memory limit`);
    const contenders = { bitloom: async (sql: string) => (await db.query(sql)).rows };
    await bench.queries({ contenders }, { [NAME]: (random) => supplierRows(random, scale) }, { limit: 20 });
    await db.close();
  },
};
