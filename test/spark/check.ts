// Real Spark, set up by `bitloom spark-config`, over three servers. Every answer must equal the embedded one.
import { deepStrictEqual, match, ok, rejects, strictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { open } from 'bitloom';
import pg from 'pg';
import { Spark } from './spark.js';
import { type Exchange, WatchedServer } from './watched-server.js';

const PARTITIONS = 6;
const TIME_LIMIT = 10 * 60_000;

const cli = resolve('dist/cli.js');
const folder = mkdtempSync(join(tmpdir(), 'bitloom-spark-'));
const [snapshot, later] = ['snapshot.db', 'later.db'].map((name) => join(folder, name));
const password = randomUUID();
process.env.BITLOOM_PASSWORD = password;
process.on('exit', () => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
setTimeout(() => {
  throw new Error('the Spark checks took too long');
}, TIME_LIMIT).unref();

function bitloom(...args: string[]): string {
  return execFileSync(process.execPath, [cli, ...args], { cwd: folder, encoding: 'utf8', stdio: 'pipe' });
}

function configFor(catalog: string, members: readonly WatchedServer[]): string {
  const addresses = members.map(({ address }) => address).join();
  return bitloom(
    'spark-config',
    snapshot,
    '--catalog',
    catalog,
    '--servers',
    addresses,
    '--partitions',
    `${PARTITIONS}`,
  );
}

bitloom('tpch', 'generate', '--scale', '0.1', 'data');
for (const table of ['lineitem', 'orders']) bitloom('load', later, table, `data/${table}.tbl`);
const indexed = ['l_suppkey', 'l_shipmode', 'l_returnflag', 'l_shipdate'];
bitloom('sql', later, indexed.map((column) => `CREATE INDEX ${column} ON lineitem (${column}) USING BITMAP`).join(';'));
bitloom('snapshot', later, snapshot);
bitloom('sql', later, "DELETE FROM lineitem WHERE l_shipmode = 'AIR'");

const db = await open(snapshot, { readOnly: true });
const [stray, ...servers] = await Promise.all(
  [later, snapshot, snapshot, snapshot].map((path) => WatchedServer.start(cli, path)),
);
const properties = join(folder, 'bitloom.conf');
writeFileSync(
  properties,
  configFor('bitloom', servers) + configFor('mixed', [servers[0], stray]) + configFor('stray', [stray]),
);
const spark = await Spark.start(folder, properties);

async function embedded(sql: string): Promise<unknown> {
  return (await db.query(sql.replace(/\w+\.parts\./g, ''))).textRows();
}

/** Checks Spark's answer, and gives what its tasks asked of the servers. */
async function sameAnswer(sql: string): Promise<Exchange[]> {
  for (const server of servers) server.exchanges = [];
  deepStrictEqual(await spark.query(sql), await embedded(sql));
  return servers.flatMap(({ exchanges }) => exchanges).filter((exchange) => exchange.sql.includes('"_part"'));
}

async function planOf(sql: string): Promise<string> {
  const client = new pg.Client(`postgresql://check:${password}@${servers[0].address}/snapshot`);
  await client.connect();
  const { rows } = await client.query({ text: `EXPLAIN ANALYZE ${sql}`, rowMode: 'array' });
  await client.end();
  return rows.join('\n');
}

/** Each task must get no more than a row for each group, from a plan that uses an index. */
async function pushedDown(sql: string, groups: number): Promise<void> {
  const tasks = await sameAnswer(sql);
  strictEqual(tasks.length, PARTITIONS);
  for (const task of tasks) {
    ok(task.rows <= groups, `${task.rows} rows crossed the wire for ${task.sql}`);
    match(await planOf(task.sql), /Bitmap Index Scan/);
  }
  console.log(`  ${tasks.reduce((total, { rows }) => total + rows, 0)} rows in all, for tasks such as ${tasks[0].sql}`);
}

const CHECKS: Record<string, () => Promise<unknown>> = {
  async 'Spark lists the tables'() {
    const names = (await spark.query('SHOW TABLES IN bitloom.parts')).map(([, name]) => name);
    deepStrictEqual(names.sort(), ['lineitem', 'orders']);
  },
  'rows keep their values': () =>
    sameAnswer(`SELECT l_orderkey, l_linenumber, l_extendedprice, l_shipdate, l_shipmode, l_comment
      FROM bitloom.parts.lineitem WHERE l_suppkey = 77 ORDER BY 1, 2`),
  'a count uses indexes, and only partial counts cross the wire': () =>
    pushedDown(
      `SELECT count(*) FROM bitloom.parts.lineitem
      WHERE l_shipmode IN ('AIR', 'MAIL') AND l_returnflag = 'R' AND l_shipdate < DATE '1994-01-01'`,
      1,
    ),
  'a grouping uses indexes, and only partial aggregates cross the wire': () =>
    pushedDown(
      `SELECT l_shipmode, count(*), sum(l_extendedprice), sum(l_orderkey), max(l_shipdate) FROM bitloom.parts.lineitem
      WHERE l_suppkey = 77 OR (l_suppkey = 78 AND l_shipmode LIKE 'R%') GROUP BY l_shipmode ORDER BY 1`,
      7,
    ),
  'a join equals the embedded one': () =>
    sameAnswer(`SELECT o_orderpriority, count(*), sum(l_quantity)
      FROM bitloom.parts.lineitem JOIN bitloom.parts.orders ON o_orderkey = l_orderkey
      WHERE l_shipmode = 'SHIP' AND o_orderdate >= DATE '1997-01-01' GROUP BY o_orderpriority ORDER BY 1`),
  async 'a server on another snapshot gives an error, and never part of an answer'() {
    await rejects(spark.query('SELECT count(*) FROM stray.parts.lineitem'), /required_snapshot/);
    // Hosts are picked at random, so retries may yet bring every task to the right server.
    const sql = 'SELECT count(*) FROM mixed.parts.lineitem';
    for (let round = 0; round < 4; round++) {
      await spark.query(sql).then(
        async (rows) => deepStrictEqual(rows, await embedded(sql)),
        (error: Error) => match(error.message, /required_snapshot/),
      );
    }
  },
  async 'killing a server mid-query still gives the right answer'() {
    let killed: Promise<void> | undefined;
    for (const server of servers) {
      // The driver fetches 10,000 rows at a time, so the task has used some rows, and the server still owes more.
      server.onRow = ({ rows }) => {
        if (rows === 15_000) killed ??= server.kill();
      };
    }
    const tasks = await sameAnswer(`SELECT l_shipmode, count(*), count(DISTINCT l_suppkey), sum(l_linenumber)
      FROM bitloom.parts.lineitem GROUP BY l_shipmode ORDER BY 1`);
    ok(killed, 'no server was killed');
    ok(tasks.length > PARTITIONS, 'no task was run again');
  },
};

try {
  for (const [name, check] of Object.entries(CHECKS)) {
    const start = performance.now();
    await check();
    console.log(`passed in ${((performance.now() - start) / 1000).toFixed(1)} s: ${name}`);
  }
} finally {
  await spark.stop();
  await Promise.all([db.close(), ...[stray, ...servers].map((server) => server.kill())]);
}
