import { readdir } from 'node:fs/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Database, open } from 'bitloom';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { LOT, newVersions, SIX_INDEXES, uniqueLineitem } from '../datasets/changing-lineitem.js';
import { dateRange, lineitem, supplierKey } from '../datasets/tpch.js';
import type { Bench, Queries, Suite } from '../harness/bench.js';
import { bitloomDatabase } from '../harness/databases.js';
import { median } from '../harness/results.js';

const COMMITS = 1000;
const COUNTS_TIMED = 300;
const ARRIVAL_MS = 2;

/** Longer than the second after which the database counts as idle, and than any one merge. */
const SETTLED_MS = 3000;

function counts(scale: number): Queries {
  const where = (condition: string): string => `SELECT count(*) AS n FROM lineitem WHERE ${condition}`;
  return {
    'one supplier': (random) => where(`l_suppkey = ${supplierKey(random, scale)}`),
    'a year': (random) => where(`l_shipdate ${dateRange(random, 365)}`),
    'three columns': (random) =>
      where(`l_shipmode = '${random.pick(['AIR', 'MAIL', 'SHIP'])}' AND l_returnflag = '${random.pick(['A', 'N', 'R'])}'
        AND l_quantity = ${random.between(1, 50)}`),
  };
}

async function timeCounts(db: Database, query: Queries[string]): Promise<{ ms: number; total: bigint }> {
  const random = new RandomSequence(1, 'counts');
  const times: number[] = [];
  let total = 0n;
  for (let call = 0; call < COUNTS_TIMED; call++) {
    const sql = query(random);
    const start = performance.now();
    total += (await db.query(sql)).rows[0].n as bigint;
    times.push(performance.now() - start);
  }
  return { ms: median(times), total };
}

/** Replaces a tenth of the rows, a scattered lot in each commit. */
async function changeRows(db: Database): Promise<void> {
  await db.query(`CREATE TABLE changes AS ${newVersions('lineitem', `${LOT} < ${COMMITS}`)} ORDER BY ${LOT}`);
  const { rows } = await db.query('SELECT * FROM changes');
  await db.query('DROP TABLE changes');
  const size = Math.ceil(rows.length / COMMITS);
  for (let start = 0; start < rows.length; start += size) await db.insert('lineitem', rows.slice(start, start + size));
}

async function untilSettled(directory: string): Promise<void> {
  for (let before = '', now = 'unknown'; now !== before; await sleep(now === before ? 0 : SETTLED_MS)) {
    [before, now] = [now, String(await readdir(directory))];
  }
}

async function afterChanges(bench: Bench): Promise<void> {
  const source = await bitloomDatabase(uniqueLineitem(bench.scale), SIX_INDEXES);
  const queries = Object.entries(counts(bench.scale));
  const phases = ['at once', 'once idle'].filter((phase) => queries.some(([name]) => bench.wants(`${name}, ${phase}`)));
  if (phases.length === 0) return;
  const path = await bench.scratchCopy(source);
  const [fresh, changed] = [await open(source, { readOnly: true }), await open(path)];
  // The two share this thread's compiled code, so the fresh table warms it up for both.
  for (const [, query] of queries) await timeCounts(fresh, query);
  await changeRows(changed);
  for (const phase of phases) {
    if (phase === 'once idle') await untilSettled(path);
    for (const [name, query] of queries) {
      await bench.measure({ name: `${name}, ${phase}`, unit: 'ms', target: 0.5 }, async () => {
        const [now, then] = [await timeCounts(changed, query), await timeCounts(fresh, query)];
        if (now.total !== then.total) throw new Error(`the counts add up to ${now.total}, not ${then.total}`);
        return { bitloom: now.ms, fresh: then.ms };
      });
    }
  }
  await Promise.all([fresh.close(), changed.close()]);
}

/** Counts arrive on a schedule and are timed from then, so a stalled event loop is charged for each that it delays. */
async function slowCountDuring(
  db: Database,
  queries: Queries,
  work: () => Promise<unknown>,
): Promise<{ bitloom: number }> {
  const random = new RandomSequence(2, 'counts');
  for (const query of Object.values(queries)) await timeCounts(db, query);
  const times: number[] = [];
  let working = true;
  const done = work().finally(() => {
    working = false;
  });
  for (let due = performance.now(); working; due += ARRIVAL_MS) {
    while (performance.now() < due) await sleep(1);
    await db.query(random.pick(Object.values(queries))(random));
    times.push(performance.now() - due);
  }
  await done;
  return { bitloom: times.sort((a, b) => a - b)[Math.floor(times.length * 0.99)] };
}

async function duringWork(bench: Bench): Promise<void> {
  const dataset = lineitem(bench.scale);
  const db = await open(await bench.scratchCopy(await bitloomDatabase(dataset, SIX_INDEXES)));
  const file = await dataset.tables[0].file();
  const works = {
    'during index builds': async (): Promise<void> => {
      for (const column of ['l_partkey', 'l_orderkey', 'l_commitdate', 'l_extendedprice']) {
        await db.query(`CREATE INDEX ON lineitem (${column})`);
      }
      await db.waitForJobs();
    },
    'during a load': () => db.load('lineitem', file),
  };
  for (const [name, work] of Object.entries(works)) {
    await bench.measure({ name, unit: 'ms', limit: 20 }, () => slowCountDuring(db, counts(bench.scale), work));
  }
  await db.close();
}

export const suite: Suite = {
  title: 'Counts on a lineitem that is changing',
  async run(bench) {
    bench.group(`After 10% of the rows changed in ${COMMITS} commits, against the fresh table`);
    await afterChanges(bench);
    bench.group('99th percentile of counts');
    await duringWork(bench);
  },
};
