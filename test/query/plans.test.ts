import { readFileSync } from 'node:fs';
import { Readable } from 'node:stream';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { generateTable } from '../../fixtures/tpch/generate.js';
import { TPCH_TABLES } from '../../fixtures/tpch/schema.js';
import { createBudget, MemoryBudget } from '../../src/core/memory/memory.js';
import { nodeFiles } from '../../src/core/system/node-files.js';
import { ThreadContext } from '../../src/core/threads/tasks.js';
import { WorkerPool } from '../../src/core/threads/worker-pool.js';
import { optimize } from '../../src/query/plan/optimize.js';
import { DEFAULT_PLAN_SETTINGS } from '../../src/query/settings.js';
import { Store } from '../../src/table/store.js';
import { Sandbox } from '../support/databases.js';
import { bindSql, outline } from '../support/plans.js';

const box = new Sandbox();
const context = new ThreadContext(box.path('test.db'), nodeFiles, new MemoryBudget(createBudget(2 ** 28, 1)));
let store: Store;

beforeAll(async () => {
  const db = await box.open();
  for (const { name, definition } of TPCH_TABLES) {
    await db.query(`CREATE TABLE ${name} ${definition}`);
    await db.load(name, Readable.from(generateTable(name, { scale: 0.01 })), { format: 'tbl' });
  }
  await db.query('CREATE TABLE visits AS SELECT to_timestamp(n * 100) AS seen FROM generate_series(1, 30000) AS g (n)');
  await db.query('CREATE INDEX ON lineitem (l_shipdate) USING BITMAP');
  await db.waitForJobs();
  store = await Store.open(new WorkerPool(context, 1), { readOnly: true });
});

afterAll(async () => {
  await store.close();
  await box.remove();
});

function plan(sql: string) {
  const { snapshot, release } = store.pin();
  try {
    return optimize(bindSql(sql, snapshot), { context, settings: DEFAULT_PLAN_SETTINGS, explain: true }).plan;
  } finally {
    release();
  }
}

function golden(queries: Record<string, string>): string {
  return Object.entries(queries)
    .map(([title, sql]) => `# ${title}\n${outline(plan(sql)).join('\n')}\n`)
    .join('\n');
}

describe('golden plans', () => {
  it('TPC-H', async () => {
    const names = Array.from({ length: 22 }, (_, i) => `q${String(i + 1).padStart(2, '0')}`);
    const read = (name: string) =>
      readFileSync(new URL(`../../fixtures/tpch/queries/${name}.sql`, import.meta.url), 'utf8');
    await expect(golden(Object.fromEntries(names.map((name) => [name, read(name)])))).toMatchFileSnapshot(
      'golden/tpch.txt',
    );
  });

  it('one rewrite at a time', async () => {
    const queries = {
      'selective filters go first, and those that can fail last':
        "SELECT count(*) FROM part WHERE 100 / p_size > 3 AND p_name LIKE '%red%' AND p_size <> 0 AND p_brand = 'Brand#11'",
      'a filter passes a projection and a group key':
        'SELECT * FROM (SELECT p_size + 1 AS s, count(*) AS n FROM part GROUP BY 1) g WHERE s = 4 AND n > 1',
      'a filter stops at a limit':
        'SELECT * FROM (SELECT p_size FROM part ORDER BY p_name LIMIT 5 OFFSET 2) p WHERE p_size = 4',
      'a volatile filter stays put':
        'SELECT count(*) FROM part, partsupp WHERE p_partkey = ps_partkey AND p_size > 1 AND random() < 0.5',
      'the smaller side is hashed when keys are sparse':
        'SELECT sum(c_acctbal) FROM orders JOIN customer ON o_custkey * 1000003::BIGINT = c_custkey * 1000003::BIGINT',
      'a contradiction reads nothing': 'SELECT count(*) FROM part WHERE p_size < 3 AND p_size > 5',
      'an unseen order is dropped': 'SELECT max(p_size) FROM (SELECT * FROM part ORDER BY p_name) p',
      'several DISTINCT calls':
        'SELECT p_mfgr, count(*), count(DISTINCT p_size), count(DISTINCT p_type) FROM part GROUP BY 1',
      'DISTINCT over a unique column': 'SELECT DISTINCT p_partkey, p_name FROM part',
      'a filter crosses equal keys':
        'SELECT count(*) FROM orders JOIN lineitem ON o_orderkey = l_orderkey WHERE l_orderkey < 100',
      'outer to inner':
        'SELECT c_name, o_clerk FROM customer FULL JOIN orders ON c_custkey = o_custkey WHERE o_totalprice < c_acctbal',
      'outer to anti': 'SELECT c_name FROM customer LEFT JOIN orders ON c_custkey = o_custkey WHERE o_custkey IS NULL',
      'an unread left join': 'SELECT o_clerk FROM orders LEFT JOIN customer ON c_custkey = o_custkey',
      'a correlated count': 'SELECT (SELECT count(*) FROM orders WHERE o_custkey = c_custkey) FROM customer',
      'a correlated inequality': 'SELECT (SELECT count(*) FROM supplier WHERE s_acctbal > c_acctbal) FROM customer',
      'self-joins under DISTINCT': `SELECT count(DISTINCT a.o_custkey) FROM orders a
        JOIN orders b ON a.o_custkey = b.o_custkey JOIN orders c ON b.o_custkey = c.o_custkey
        WHERE a.o_orderstatus = 'P' AND b.o_orderstatus = 'F' AND c.o_orderpriority = '5-LOW'`,
      'set operations group once': `SELECT o_custkey FROM orders WHERE o_orderstatus = 'P'
        INTERSECT SELECT o_custkey FROM orders WHERE o_orderstatus = 'F' EXCEPT SELECT DISTINCT c_nationkey FROM customer`,
      'a fact table is grouped before its dimension':
        'SELECT s_nationkey, sum(l_quantity) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey GROUP BY 1',
    };
    await expect(golden(queries)).toMatchFileSnapshot('golden/rewrites.txt');
  });
});

describe('estimates', () => {
  it.each([
    "lineitem, part WHERE l_partkey = p_partkey AND l_shipdate < '1992-03-01'",
    "lineitem, part WHERE l_partkey = p_partkey AND p_name LIKE '%green%'",
    'lineitem, partsupp WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey',
    "lineitem, orders, customer WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND o_orderstatus = 'P'",
    'orders WHERE o_custkey IN (SELECT c_custkey FROM customer WHERE c_nationkey < 5)',
    '(SELECT seen::DATE FROM visits GROUP BY 1) AS days',
    "(SELECT date_trunc('hour', seen) FROM visits GROUP BY 1) AS hours",
  ])('are within a factor of two for %s', async (source) => {
    const db = await box.open({ readOnly: true });
    const { rows } = await db.query(`SELECT count(*) AS n FROM ${source}`);
    const ratio = plan(`SELECT * FROM ${source}`).estimatedRows / Number(rows[0].n);
    expect(Math.abs(Math.log2(ratio))).toBeLessThan(1);
  });
});

it.each([10, 14, 45])('joins a chain of %i tables with no cross product', (count) => {
  const tables = Array.from({ length: count }, (_, i) => `nation n${i}`);
  const links = tables.slice(1).map((_, i) => `n${i}.n_regionkey + 1 = n${i + 1}.n_nationkey`);
  const joins = outline(plan(`SELECT count(*) FROM ${tables} WHERE ${links.join(' AND ')}`)).filter((line) =>
    line.includes('join'),
  );
  expect(joins.filter((line) => line.includes(' on '))).toHaveLength(count - 1);
});

it('plans each WITH query once, however many paths lead to it', () => {
  const levels = Array.from(
    { length: 40 },
    (_, i) => `w${i + 1} AS (SELECT a.id FROM w${i} a JOIN w${i} b USING (id))`,
  );
  expect(plan(`WITH w0 AS (SELECT r_regionkey AS id FROM region), ${levels} SELECT * FROM w40`).estimatedRows).toBe(5);
});
