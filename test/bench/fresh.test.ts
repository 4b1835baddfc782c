import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { open } from 'bitloom';
import { expect, onTestFinished, test } from 'vitest';
import { unrepeatedFilters } from '../../bench/datasets/lineitem-filters.js';
import { LINEITEM_INDEXES } from '../../bench/datasets/tpch.js';
import { connectDuckDb } from '../../bench/harness/duckdb.js';
import { pooledTimes, resourcesUsed, runFresh } from '../../bench/harness/fresh/run.js';
import { ratioOf, verdict } from '../../bench/harness/results.js';
import { headlines } from '../../bench/report/headlines.js';
import { RandomSequence } from '../../fixtures/tpch/random.js';

test('new processes report their times and resources, and a wrong answer fails the run', async () => {
  const folder = mkdtempSync(join(tmpdir(), 'bitloom-fresh-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const databases = {
    bitloom: { engine: 'bitloom', path: join(folder, 'ours'), memoryLimit: 2 ** 30 },
    duckdb: { engine: 'duckdb', path: join(folder, 'theirs.duckdb'), memoryLimit: 2 ** 30 },
  };
  const [ours, theirs] = [await open(databases.bitloom.path), await connectDuckDb(databases.duckdb.path)];
  for (const [differing, run] of [(sql) => ours.query(sql), theirs.run].entries()) {
    await run('CREATE TABLE t (price DECIMAL(9,2), shipped DATE, differing INT)');
    await run(`INSERT INTO t VALUES (1.50, DATE '2020-02-29', ${differing})`);
  }
  await ours.close();
  theirs.close();

  const runs = await runFresh(databases, [['SELECT price, shipped FROM t', 'SELECT count(*) FROM t']]);
  expect(runs.duckdb[0].calls.map(({ answer }) => answer)).toEqual([[['1.50', '2020-02-29']], [[1n]]]);
  const resources = resourcesUsed(runs);
  expect(resources['peak memory'].bitloom).toBeGreaterThan(10);
  if (process.platform === 'linux') expect(resources['bytes read'].duckdb).toBeGreaterThan(0);
  await expect(runFresh(databases, [['SELECT differing FROM t']])).rejects.toThrow(/disagree.*SELECT differing/);
}, 60_000);

test('each query is held against the peer that was best at it, over all processes', () => {
  const processes = (...lists) => lists.map((times) => ({ calls: times.map((ms) => ({ ms })) }));
  const runs = {
    a: processes([2, 99], [99, 32]),
    b: processes([99, 8], [16, 99]),
    bitloom: processes([1, 1], [2, 1]),
  };
  expect(pooledTimes(runs, 1).ratios).toEqual([8, 32]);
  const pooled = { name: '', unit: 'ms', target: 7, ...pooledTimes(runs) };
  expect(ratioOf(pooled)).toBeCloseTo(8);
  expect(verdict({ ...pooled, most: { share: 0.75, over: 6 } })).toBe('7x: met; 75% over 6x: met (3 of 4)');
  expect(verdict({ ...pooled, most: { share: 0.9, over: 6 } })).toBe('7x: met; 90% over 6x: MISSED (3 of 4)');
});

test('filters test 2 to 8 different indexed columns, and no shape repeats', () => {
  const filters = unrepeatedFilters(new RandomSequence(1, 'filters'), 1, 1000);
  const columns = filters.map((filter) => filter.match(/l_\w+/g));
  expect(new Set(columns.map(({ length }) => length))).toEqual(new Set([2, 3, 4, 5, 6, 7, 8]));
  expect(new Set(columns.flat())).toEqual(new Set(LINEITEM_INDEXES.lineitem));
  expect(columns.filter((names) => new Set(names).size < names.length)).toEqual([]);
  const withoutTests = (filter) =>
    filter.replace(/IN \(.*?\)|BETWEEN .*? AND/g, '').match(/l_\w+|\b(AND|OR|NOT)\b|[()]/g);
  expect(new Set(filters.map((filter) => withoutTests(filter).join(' '))).size).toBe(1000);
});

test('headlines put fresh before warm, and leave out what has not been measured', () => {
  const measured = (suite, peer) => {
    const figures = { bitloom: { value: 1 }, duckdb: { value: peer } };
    return {
      suite,
      scale: 1,
      groups: [{ name: 'other shapes', measurements: [{ name: 'q01', unit: 'ms', figures }] }],
    };
  };
  const texts = (...results) => headlines(results).map(({ text }) => text);
  expect(texts(measured('tpch', 3))).toEqual(['3x warm']);
  expect(texts(measured('tpch', 3), measured('fresh-tpch', 0.5))).toEqual(['0.5x fresh', '3x warm', '0.5x fresh']);
});
