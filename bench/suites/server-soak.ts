import { setTimeout as sleep } from 'node:timers/promises';
import type pg from 'pg';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { dateRange, LINEITEM_INDEXES, lineitem, supplierKey, supplierRows } from '../datasets/tpch.js';
import type { Suite } from '../harness/bench.js';
import { bitloomDatabase } from '../harness/databases.js';
import { median } from '../harness/results.js';
import { type RunningServer, startBitloom } from '../harness/servers.js';

const PERIODS = 10;
const ROUNDS_A_SECOND = 4;
const COUNTS_A_ROUND = 20;
const KEYS = 5000;
const GAUGES = { resident: 'process_resident_memory_bytes', heap: 'nodejs_heap_size_used_bytes' };

/** Counts, rows, a grouping, writes, a load, an error, and a client that vanishes in a transaction. */
async function mixedRound(
  server: RunningServer,
  client: pg.Client,
  random: RandomSequence,
  scale: number,
): Promise<void> {
  const key = (): number => random.between(1, KEYS);
  for (let count = 0; count < COUNTS_A_ROUND; count++) {
    await client.query('SELECT count(*) FROM lineitem WHERE l_suppkey = $1 AND l_quantity < 9', [
      supplierKey(random, scale),
    ]);
  }
  await client.query(supplierRows(random, scale));
  await client.query(
    `SELECT l_shipmode, sum(l_tax) FROM lineitem WHERE l_shipdate ${dateRange(random, 30)} GROUP BY 1`,
  );
  await client.query(`INSERT INTO notes VALUES (${key()}, 'new'); DELETE FROM notes WHERE id = ${key()}`);
  await client.query(`SELECT missing_${key()} FROM notes`).catch(() => undefined);

  const filter = { l_suppkey: supplierKey(random, scale) };
  await server.http('/facets', JSON.stringify({ table: 'lineitem', columns: ['l_shipmode'], filter }));
  await server.http(
    '/query',
    JSON.stringify({ sql: supplierRows(random, scale) }),
    'application/vnd.apache.arrow.stream',
  );
  await server.http(
    '/load/notes?format=csv&header=false',
    Array.from({ length: 50 }, () => `${key()},loaded\n`).join(''),
  );

  const passing = (await server.connect()).on('error', () => undefined);
  await passing.query("BEGIN; UPDATE notes SET body = 'never seen' WHERE id < 100");
  passing.connection.stream.destroy();
}

async function megabytes(server: RunningServer, gauge: string): Promise<number> {
  return Number(new RegExp(`^${gauge} (.*)$`, 'm').exec(await server.http('/metrics'))?.[1]) / 1e6;
}

export const suite: Suite = {
  title: "The server's memory over ten minutes of mixed load",
  optIn: true,
  async run(bench) {
    const path = await bench.scratchCopy(await bitloomDatabase(lineitem(bench.scale), LINEITEM_INDEXES));
    const server = await startBitloom(path);
    const random = new RandomSequence(1, 'soak');
    try {
      const client = await server.connect();
      await client.query('CREATE TABLE notes (id INT, body TEXT) UNIQUE KEY (id)');
      bench.group('Median memory in each tenth of the run');
      for (let period = 1; period <= PERIODS; period++) {
        const samples = { resident: [] as number[], heap: [] as number[] };
        await bench.measure({ name: `resident, period ${period}`, unit: 'MB' }, async () => {
          for (const end = performance.now() + (bench.quick ? 3000 : 60_000); performance.now() < end; ) {
            await Promise.all([mixedRound(server, client, random, bench.scale), sleep(1000 / ROUNDS_A_SECOND)]);
            for (const kind of ['resident', 'heap'] as const) samples[kind].push(await megabytes(server, GAUGES[kind]));
          }
          return { bitloom: median(samples.resident) };
        });
        await bench.measure({ name: `heap, period ${period}`, unit: 'MB' }, async () => ({
          bitloom: median(samples.heap),
        }));
      }
      await client.end();
    } finally {
      await server.stop();
    }
  },
};
