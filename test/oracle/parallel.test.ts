// Tables of several pages, which the random tests are too small to reach: workers, merges, join filters and waves.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Sandbox } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';
import { isSampled } from '../support/rounds.js';

const TABLES = `
  CREATE TABLE facts AS SELECT
    n AS id, (n / 4) * 3 + (n / 50000) * (n / 50000) * 9000 AS clustered, (n * 7919) % 30011 AS scattered,
    CAST(n % 3 AS INT) AS flag, CASE WHEN n % 11 = 0 THEN NULL ELSE CAST(n % 5 AS INT) END AS grade,
    CAST((n * 104729) % 9999991 - 4000000 AS DECIMAL(15,0)) * 0.01 AS price, CAST(n % 1000 AS DOUBLE) / 8 AS ratio,
    CASE WHEN n % 13 = 0 THEN NULL ELSE 9000000000000000000 - (n * 31) % 70001 END AS wide,
    'mode ' || CAST((n / 40000) + n % 3 AS TEXT) AS mode,
    CASE WHEN n % 17 = 0 THEN NULL ELSE 'é' || CAST((n * 613) % 90001 AS TEXT) END AS label,
    DATE '2020-01-01' + CAST(n % 1500 AS INT) AS day
  FROM generate_series(0, 279999::BIGINT) AS g (n);
  CREATE TABLE dims AS SELECT
    n * 2 AS key, CAST(n % 40 AS INT) AS kind, 'é' || CAST(n AS TEXT) AS name, 9000000000000000000 - n AS wide
  FROM generate_series(0, 79999::BIGINT) AS g (n);
  CREATE TABLE tagged AS SELECT
    n AS id, CASE WHEN n % 19 > 0 THEN 'é' || CAST((n * 37) % (5000 + n / 100) AS TEXT) END AS tag,
    CASE n % 7 WHEN 0 THEN NULL WHEN 1 THEN -9223372036854775807 - n % 2 WHEN 2 THEN 9223372036854775807 - n % 2
      WHEN 3 THEN n % 9 - 4 ELSE (n % 401 - 200) * 4294967296 * (1 + n % 3 * 4000000) END AS signed
  FROM generate_series(0, 199999::BIGINT) AS g (n);`;

const INDEXES = ['scattered', 'flag', 'mode', 'day'].map((column) => `CREATE INDEX ON facts (${column});`).join('');

const listOf = (length, item, separator) => Array.from({ length }, (_, i) => item(i)).join(separator);

const UNORDERED = [
  `SELECT count(*) FROM facts WHERE id < 9000 AND NOT (${listOf(150, (i) => `id = ${i * 7} AND grade = ${i % 5}`, ' OR ')})`,
  `SELECT CASE ${listOf(70, (i) => `WHEN scattered < ${i * 400} + grade THEN 'to ${i}'`, ' ')} END, count(*) FROM facts GROUP BY 1`,
  'SELECT count(*), max(n) FROM (SELECT count(label) AS n FROM facts GROUP BY price, id % 7, label, ratio) AS g',
  `SELECT CASE WHEN grade < 1 THEN 'z' WHEN ratio < 9 THEN NULL WHEN flag > 0 AND 6 / flag > 3 THEN 'z' ELSE 'é' END, flag,
    min(CASE WHEN label LIKE '%7' THEN 'b' WHEN grade = 2 THEN 'a' END), count(*) FROM facts GROUP BY 1, 2`,
  // Pages with few rows share a frame, until a crowded one comes.
  'SELECT mode, count(*), sum(price), max(label) FROM facts WHERE scattered < 600 OR id BETWEEN 140000 AND 150000 GROUP BY 1',
  'SELECT id, label, wide FROM facts WHERE scattered < 300 OR id > 262000 AND flag = 1',
  'SELECT count(DISTINCT scattered), count(DISTINCT clustered) FROM facts WHERE ratio < 9',
  'SELECT count(*), sum(id) FROM facts, dims WHERE id < 300 AND kind < 5 AND (id + key) % 7 = flag',
  'SELECT flag, grade IS NULL, sum(price), avg(ratio), count(grade), min(label), stddev(ratio) FROM facts GROUP BY 1, 2',
  'SELECT mode, sum(price * price * 1000), max(wide), sum(wide), count(*) FROM facts WHERE ratio > 3 GROUP BY mode',
  'SELECT sum(price * 100000000), min(wide), max(label), var_pop(price), count(DISTINCT label) FROM facts',
  'SELECT n, count(*), sum(s) FROM (SELECT count(*) AS n, sum(id) AS s FROM facts GROUP BY label) AS g GROUP BY n',
  'SELECT n, count(*), max(m) FROM (SELECT count(*) AS n, min(label) AS m FROM facts GROUP BY wide, flag) AS g GROUP BY n',
  'SELECT count(*), sum(s) FROM (SELECT sum(price) AS s FROM facts GROUP BY scattered, ratio HAVING count(*) < 2) AS g',
  "SELECT extract(year FROM day), upper(mode), count(*) FROM facts WHERE label LIKE '%123%' GROUP BY 1, 2",
  'SELECT mode, count(*), min(day) FROM facts WHERE flag = 1 GROUP BY mode',
  'WITH t AS (SELECT kind, sum(key) AS s FROM dims GROUP BY kind) SELECT kind FROM t WHERE s = (SELECT max(s) FROM t)',
  'SELECT count(*) FROM facts WHERE price > (SELECT sum(price) * 0.0000000100 FROM facts WHERE flag = 1)',
  'SELECT day, count(*) FROM facts WHERE flag <> 1 GROUP BY day',
  'SELECT scattered FROM facts WHERE scattered BETWEEN 100 AND 160',
  'SELECT count(*), sum(id) FROM facts JOIN dims ON clustered = key WHERE kind = 6 AND flag < 2',
  'SELECT count(*), sum(id), max(name) FROM facts JOIN dims ON clustered = key WHERE key % 1000 < 7',
  'SELECT kind, count(*), sum(price) FROM facts JOIN dims ON scattered = key WHERE key % 300 = 0 GROUP BY kind',
  // Keys too sparse for a slot each, which are found by their rank. Some repeat, and some probes lie outside them.
  `SELECT count(*), count(id), count(k), sum(id * kind) FROM facts FULL JOIN
    (SELECT nullif(key / 6 * 63 - 70000, 56) AS k, kind FROM dims WHERE key < 9000) AS d ON clustered - 90000 + grade = k`,
  'SELECT count(*), sum(id * kind) FROM facts JOIN dims ON clustered = key * 32 - 1 AND key < 5000',
  `SELECT grade, median(price::DOUBLE), quantile_disc(id * id, 0.875), quantile_disc(nullif(flag, 1), 0.5),
    quantile_disc(CASE WHEN id % 9 = 0 THEN 'Infinity'::DOUBLE ELSE ratio END, 0.75) FROM facts GROUP BY grade`,
  'SELECT count(*), sum(key) FROM facts JOIN dims ON label = name AND kind < 9',
  'SELECT tag, count(*), sum(id) FROM tagged WHERE id % 3 > 0 GROUP BY tag',
  'SELECT count(*), count(key), sum(id - key) FROM tagged LEFT JOIN dims ON tag = name',
  'SELECT count(*), sum(key) FROM dims WHERE NOT EXISTS (SELECT 1 FROM tagged WHERE tag = name)',
  'SELECT count(*) FROM tagged JOIN (SELECT DISTINCT tag FROM tagged WHERE id < 999) AS t ON t.tag IS NOT DISTINCT FROM tagged.tag',
  'SELECT signed, count(*) FROM tagged GROUP BY signed',
  'SELECT count(*), sum(a.id - b.id) FROM facts a JOIN facts b ON a.label = b.label AND a.wide = b.wide',
  'SELECT sum(flag), avg(scattered), sum(price), sum(clustered), sum(grade), count(*) FROM facts WHERE ratio NOT IN (3, 3.25, 9.125)',
  'SELECT tag, sum(r), max(signed) FROM (SELECT tag, signed, rank() OVER (PARTITION BY tag ORDER BY signed DESC NULLS LAST) AS r FROM tagged) AS w GROUP BY tag',
  'SELECT count(*), max(m) FROM (SELECT signed, lag(signed) OVER (PARTITION BY signed > 0, tag ORDER BY id) AS m FROM tagged) AS w WHERE m < signed',
  'SELECT DISTINCT grade, mode, day FROM facts WHERE id % 1000 < 3',
  'SELECT DISTINCT tag, signed FROM tagged WHERE id < 70000',
  'SELECT flag, count(DISTINCT grade), sum(grade), max(grade), min(ratio + grade), avg(ratio / grade) FROM facts WHERE grade IS DISTINCT FROM 0 GROUP BY flag',
  'SELECT count(*), min(s + 0.5), max(s) FROM (SELECT signed AS s, count(*) FROM tagged GROUP BY 1) AS g JOIN tagged ON s = signed AND id < 999',
  'SELECT count(*) FROM dims WHERE kind IN (SELECT grade FROM facts) OR kind NOT IN (SELECT grade + 9 FROM facts WHERE grade > 1)',
  'SELECT count(*), min(a.signed), sum(a.signed) FROM tagged a JOIN (SELECT signed FROM tagged WHERE id < 30) AS b USING (signed)',
  'SELECT signed, coalesce(signed, id) FROM tagged WHERE signed > 9007199254740993 AND signed % 7 = 1',
  'SELECT id % 3, count(DISTINCT signed), count(DISTINCT tag) FROM tagged GROUP BY 1',
  'SELECT id FROM tagged WHERE signed = -9223372036854775807 - 1 AND id < 99999',
  "SELECT id FROM facts WHERE label = 'é613'",
  'SELECT id FROM facts WHERE wide = 8999999999999999969',
  'SELECT count(*), sum(key) FROM facts JOIN dims ON facts.wide = dims.wide AND flag = kind',
  'SELECT count(*), count(id), count(key) FROM facts FULL JOIN dims ON scattered = key AND kind > grade',
  'SELECT kind, count(*), count(id) FROM dims LEFT JOIN facts ON scattered = key GROUP BY kind',
  'SELECT count(*) FROM dims WHERE NOT EXISTS (SELECT 1 FROM facts WHERE scattered = key AND flag <> kind)',
  'SELECT count(*) FROM dims WHERE kind < 2 AND key IN (SELECT clustered FROM facts)',
  'SELECT count(*), sum(a.key - b.key) FROM dims a JOIN dims b ON a.kind = b.kind WHERE a.key < 600',
  'SELECT count(*) FROM (SELECT scattered FROM facts WHERE flag = 1 AND grade = 1 INTERSECT SELECT key FROM dims EXCEPT SELECT id FROM facts WHERE grade = 2) AS a',
];

const ORDERED = [
  'SELECT id, label FROM facts ORDER BY id DESC LIMIT 5',
  'SELECT id, mode FROM facts WHERE flag = 2 ORDER BY grade DESC, label, id LIMIT 700 OFFSET 3',
  'SELECT * FROM facts WHERE flag = 1 ORDER BY price DESC, id LIMIT 300',
  'SELECT id + 1, mode, label, wide, day, label FROM facts WHERE ratio > 9 ORDER BY id DESC LIMIT 4 OFFSET 2',
  'SELECT facts.*, name FROM facts JOIN dims ON scattered = kind ORDER BY id, key LIMIT 2500',
  'SELECT * FROM facts WHERE id % 2 + flag > 9 ORDER BY price LIMIT 3',
  'SELECT wide, id FROM facts ORDER BY wide NULLS FIRST, id DESC LIMIT 9',
  'SELECT tag, signed, id FROM tagged ORDER BY tag DESC, signed NULLS FIRST, id LIMIT 300 OFFSET 99900',
  'SELECT label, id FROM facts ORDER BY flag, label || mode, id DESC LIMIT 200 OFFSET 139900',
  'SELECT grade, wide, ratio FROM facts ORDER BY grade DESC NULLS LAST, ratio, wide LIMIT 200 OFFSET 40000',
  `SELECT id FROM facts WHERE id < 600 ORDER BY ${listOf(70, (i) => `(id + grade) % ${i + 2} NULLS LAST`, ', ')}, id LIMIT 3`,
  'SELECT id FROM facts WHERE ratio < 20 ORDER BY price + 1, id',
  'SELECT id, label FROM facts WHERE grade = 3 AND ratio > 0 LIMIT 20 OFFSET 40000',
];

let box: Sandbox;
let oracle: Oracle;
const answers = new Map();

beforeAll(async () => {
  box = new Sandbox();
  oracle = await Oracle.open();
  await oracle.run(TABLES);
  for (const sql of [...UNORDERED, ...ORDERED]) answers.set(sql, await oracle.rows(sql));
  const db = await box.open({ segmentRows: 150_000 });
  await db.query(TABLES + INDEXES);
  await db.waitForJobs();
  await db.close();
});

afterAll(async () => {
  oracle.close();
  await box.remove();
});

describe.each([
  [3, 'SET enable_seqscan = on'],
  [2, 'SET enable_seqscan = off'],
  [1, 'SET enable_bitmapscan = off; SET enable_bitmap_filter = off'],
])('with %i threads and %s', (threads, settings) => {
  test('queries agree with DuckDB', async () => {
    const db = await box.open({ threads, readOnly: true });
    await db.query(settings);
    for (const [at, [sql, rows]] of [...answers].entries()) {
      // The default plans get every query, and the other two settings share them out.
      if (threads < 3 && !isSampled(at + threads, 2)) continue;
      expectSameRows(await db.query(sql), rows, sql, ORDERED.includes(sql));
    }
  });

  test('a stream gives each row once, in order', async () => {
    const db = await box.open({ threads, readOnly: true });
    await db.query(settings);
    for (const filter of ['flag = 1', 'scattered < 50']) {
      const ids = [];
      for await (const batch of db.stream(`SELECT id FROM facts WHERE ${filter}`)) ids.push(...batch.getChild('id'));
      expect(ids.map(String)).toEqual((await oracle.rows(`SELECT id FROM facts WHERE ${filter} ORDER BY id`)).flat());
    }
  });
});

test('queries agree with DuckDB when the caches are too full to take their pages', async () => {
  const db = await box.open({ threads: 2, memoryLimit: 96 << 20 });
  await db.query(
    "CREATE TABLE filler AS SELECT n || repeat('.', 600) AS text FROM generate_series(1, 150000) AS g (n)",
  );
  for (const [at, [sql, rows]] of [...answers].entries()) {
    if (!isSampled(at, 3)) continue;
    await db.query("SELECT count(*) FROM filler WHERE text = '5'");
    expectSameRows(await db.query(sql), rows, sql, ORDERED.includes(sql));
  }
});
