// The main job: generate lineitem, load it, index it, and time counts with and without the indexes.
import { deepStrictEqual } from 'node:assert';
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { open, type Session } from 'bitloom';
import { formatNumber, formatRatio, median } from '../bench/harness/results.js';

const INDEXED = ['l_suppkey', 'l_shipmode', 'l_returnflag', 'l_quantity', 'l_shipdate'];
const FILTERS = [
  'l_suppkey = 77',
  "l_shipdate BETWEEN '1994-01-01' AND '1996-06-08'",
  "l_shipmode = 'AIR' AND l_returnflag = 'R' AND l_quantity < 24",
  "l_suppkey < 50 OR l_shipmode IN ('MAIL', 'SHIP')",
];
const RUNS = 41;

const { values: options } = parseArgs({
  options: { scale: { type: 'string', default: '1' }, file: { type: 'string' } },
});
const cli = resolve('dist/cli.js');
const folder = mkdtempSync(join(tmpdir(), 'bitloom-demo-'));

function bitloom(...args: string[]): void {
  console.log(`\n$ bitloom ${args.map((arg) => (arg.includes(' ') ? `"${arg}"` : arg)).join(' ')}`);
  execFileSync(process.execPath, [cli, ...args], { cwd: folder, stdio: 'inherit' });
}

async function timeCount(session: Session, filter: string): Promise<{ count: unknown; ms: number }> {
  const times: number[] = [];
  let count: unknown;
  while (times.length < RUNS) {
    const start = performance.now();
    count = (await session.query(`SELECT count(*) AS n FROM lineitem WHERE ${filter}`)).rows[0].n;
    times.push(performance.now() - start);
  }
  return { count, ms: median(times) };
}

async function compareCounts(): Promise<void> {
  const db = await open(join(folder, 'shop.db'));
  const [indexing, scanning] = [db.session(), db.session()];
  await scanning.query('SET enable_bitmapscan = off');
  console.log(`\nSELECT count(*) FROM lineitem, the median of ${RUNS} runs:`);
  for (const filter of FILTERS) {
    const scanned = await timeCount(scanning, filter);
    const indexed = await timeCount(indexing, filter);
    deepStrictEqual(indexed.count, scanned.count);
    const times = `${formatNumber(scanned.ms)} ms by scan, ${formatNumber(indexed.ms)} ms by index`;
    console.log(`\n  WHERE ${filter}\n  ${indexed.count} rows: ${times} (${formatRatio(scanned.ms / indexed.ms)})`);
  }
  await db.close();
}

// Ctrl-C also ends the child process, whose failure then leads to the clean-up.
process.once('SIGINT', () => {});
try {
  if (options.file === undefined) bitloom('tpch', 'generate', '--scale', options.scale, '--tables', 'lineitem', 'data');
  bitloom('load', 'shop.db', 'lineitem', options.file === undefined ? 'data/lineitem.tbl' : resolve(options.file));
  for (const column of INDEXED)
    bitloom('sql', 'shop.db', `CREATE INDEX ${column} ON lineitem (${column}) USING BITMAP`);
  bitloom('check', 'shop.db');
  await compareCounts();
} finally {
  rmSync(folder, { recursive: true });
}
