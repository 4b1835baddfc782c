import { setTimeout as sleep } from 'node:timers/promises';
import { open } from 'bitloom';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { LINEITEM_INDEXES, lineitem } from '../datasets/tpch.js';
import type { Bench, Suite } from '../harness/bench.js';
import { bitloomDatabase } from '../harness/databases.js';
import { type RunningServer, startBitloom, startPostgres } from '../harness/servers.js';

/** A column that is compared with a whole number drawn from `min` to `max`, over `divisor`. */
type Term = readonly [column: string, min: number, max: number, divisor?: number];

const CLIENTS = 64;
const QUANTITY: Term = ['l_quantity', 1, 50];
const LINE: Term = ['l_linenumber', 1, 7];
const DISCOUNT: Term = ['l_discount', 0, 10, 100];
const TAX: Term = ['l_tax', 0, 8, 100];
const B_TREES = ['l_suppkey', 'l_quantity', 'l_linenumber', 'l_discount', 'l_tax', 'l_linenumber, l_discount, l_tax'];

const LONG_QUERIES = {
  'a large grouping':
    'SELECT l_partkey, count(DISTINCT l_comment) AS n FROM lineitem GROUP BY 1 ORDER BY n DESC LIMIT 1',
  'a large result': 'SELECT * FROM lineitem LIMIT 300000',
};

function countWhere(terms: readonly Term[], value: (term: Term) => string | number): string {
  return `SELECT count(*) FROM lineitem WHERE ${terms.map((term) => `${term[0]} = ${value(term)}`).join(' AND ')}`;
}

function pgbenchScript(terms: readonly Term[]): string {
  const draws = terms.map(
    ([column, min, max, divisor]) => `\\set ${column} random(${min}, ${max})${divisor ? ` / ${divisor}.0` : ''}\n`,
  );
  return draws.join('') + countWhere(terms, ([column]) => `:${column}`);
}

function randomCount(terms: readonly Term[], random: RandomSequence): string {
  return countWhere(terms, ([, min, max, divisor = 1]) => random.between(min, max) / divisor);
}

/** The mean microseconds of a call, after as long a warm-up. */
async function meanMicros(seconds: number, call: () => Promise<unknown>): Promise<number> {
  let calls = 0;
  for (const _pass of ['warm-up', 'measurement']) {
    const end = performance.now() + seconds * 1000;
    for (calls = 0; performance.now() < end; calls++) await call();
  }
  return (seconds * 1e6) / calls;
}

async function warmPgbench(
  server: RunningServer,
  terms: readonly Term[],
  clients: number,
  seconds: number,
): Promise<number> {
  await server.pgbench(pgbenchScript(terms), 2, 1);
  return server.pgbench(pgbenchScript(terms), clients, seconds);
}

async function overhead(bench: Bench, server: RunningServer, path: string, supplier: Term): Promise<void> {
  const random = new RandomSequence(1, 'overhead');
  const db = await open(path, { readOnly: true });
  const client = await server.connect();
  const next = (): string => randomCount([supplier], random);
  const ways = {
    pgbench: () => warmPgbench(server, [supplier], 1, 1),
    pg: () => meanMicros(0.5, () => client.query(next())),
    'HTTP and fetch': () => meanMicros(1, () => server.http('/query', JSON.stringify({ sql: next() }))),
    'HTTP and node:http': () => meanMicros(1, () => server.post('/query', JSON.stringify({ sql: next() }))),
  };
  bench.group('What an indexed count adds to the embedded call, the client included');
  for (const [way, time] of Object.entries(ways)) {
    await bench.measure({ name: `added, through ${way}`, unit: 'µs', limit: 200 }, async () => ({
      bitloom: (await time()) - (await meanMicros(0.5, async () => (await db.query(next())).rows)),
    }));
  }
  await client.end();
  await db.close();
}

async function throughput(
  bench: Bench,
  bitloom: RunningServer,
  postgres: RunningServer,
  supplier: Term,
): Promise<void> {
  const seconds = bench.quick ? 1 : 3;
  const workloads = [
    { name: 'one column', terms: [supplier], limit: 100 },
    { name: 'three common values', terms: [QUANTITY, DISCOUNT, TAX], target: 10 },
    { name: 'three columns, one value rare', terms: [supplier, QUANTITY, LINE], target: 10 },
    { name: 'three columns that have their own B-tree', terms: [LINE, DISCOUNT, TAX] },
  ];
  bench.group(`Time for each count, with ${CLIENTS} clients under pgbench`);
  for (const { terms, ...what } of workloads) {
    await bench.measure({ ...what, unit: 'µs' }, async () => {
      await requireSameAnswers([bitloom, postgres], terms);
      return {
        bitloom: await warmPgbench(bitloom, terms, CLIENTS, seconds),
        postgres: await warmPgbench(postgres, terms, CLIENTS, seconds),
      };
    });
  }
}

async function requireSameAnswers(servers: readonly RunningServer[], terms: readonly Term[]): Promise<void> {
  const random = new RandomSequence(1, 'answers');
  const sql = Array.from({ length: 5 }, () => randomCount(terms, random)).join(';');
  const [ours, theirs] = await Promise.all(servers.map((server) => server.client('psql', ['-XAtc', sql])));
  if (ours !== theirs) throw new Error(`the servers disagree on ${sql}`);
}

/** A call is due every 2 ms, whether or not the last has ended, and is timed from then, so a stall counts in full. */
async function slowestPercentile(until: Promise<unknown>, call: () => Promise<unknown>): Promise<number> {
  const calls: Promise<number>[] = [];
  const ended = until.then(() => true);
  for (let due = performance.now(); !(await Promise.race([ended, sleep(due - performance.now(), false)])); ) {
    // A timer takes a millisecond at least, so with one for each overdue call this client would itself fall behind.
    do {
      const start = Math.min(due, performance.now());
      calls.push(call().then(() => performance.now() - start));
      due += 2;
    } while (due <= performance.now());
  }
  const times = await Promise.all(calls);
  return times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)];
}

async function interference(bench: Bench, server: RunningServer, supplier: Term): Promise<void> {
  const random = new RandomSequence(1, 'interference');
  const clients = await Promise.all(Array.from({ length: CLIENTS }, () => server.connect()));
  let turn = 0;
  const count = (): Promise<unknown> =>
    clients[turn++ % CLIENTS].query(randomCount([supplier, QUANTITY, LINE], random));
  bench.group('The 99th percentile of an indexed count, while another client runs long queries');
  for (const [name, sql] of Object.entries(LONG_QUERIES)) {
    await bench.measure({ name: `beside ${name}`, unit: 'ms', limit: 20 }, async () => {
      await meanMicros(0.25, count);
      return { bitloom: await slowestPercentile(server.pgbench(sql, 1, bench.quick ? 1 : 4), count) };
    });
  }
  await Promise.all(clients.map((client) => client.end()));
}

export const suite: Suite = {
  title: 'The server',
  // It needs PostgreSQL 15 and pgbench.
  optIn: true,
  async run(bench) {
    const dataset = lineitem(bench.scale);
    const supplier: Term = ['l_suppkey', 1, Math.round(10_000 * bench.scale)];
    const path = await bitloomDatabase(dataset, LINEITEM_INDEXES);
    const postgres = await startPostgres(
      dataset,
      B_TREES.map((columns) => `lineitem (${columns})`),
    );
    let bitloom: RunningServer | undefined;
    try {
      bitloom = await startBitloom(path, '--read-only');
      await overhead(bench, bitloom, path, supplier);
      await throughput(bench, bitloom, postgres, supplier);
      await interference(bench, bitloom, supplier);
    } finally {
      await Promise.all([bitloom?.stop(), postgres.stop()]);
    }
  },
};
