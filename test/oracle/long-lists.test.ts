import { expect, onTestFinished, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const STEP = 46_116_860_184_273_879n;
const SETUP = `CREATE TABLE t AS SELECT n::INT AS n, nullif(n % 100, 3)::TINYINT AS tiny, n * ${STEP} AS id,
  (n / 4)::DECIMAL(9,2) AS price, n::DOUBLE AS f, 'k' || n % 9 AS s, DATE '2024-01-01' + (n % 5)::INT AS day
  FROM generate_series(-200::BIGINT, 200) x(n) UNION ALL
  SELECT NULL, NULL, id, NULL, NULL, NULL, NULL FROM (VALUES (9223372036854775807), (-9223372036854775807 - 1)) v(id)`;

const list = (count, item, separator = ', ') => Array.from({ length: count }, (_, i) => item(i)).join(separator);

test('long IN lists equal DuckDB', async () => {
  const db = await temporaryDatabase(SETUP);
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(SETUP);
  const small = list(300, (i) => ((i * 37) % 601) - 300, ' ,\n');
  const ids = list(300, (i) => BigInt(((i * 37) % 401) - 200) * STEP + BigInt(i % 3) - 1n, ',');
  const pairs = list(100, (i) => `(${i - 20}, 'k${i % 4}')`);
  const conditions = [
    ...['n', 'tiny', 'price', 'f', 'n + 1', '37'].map((operand) => `${operand} IN (${small}, -0, 007)`),
    ...['', ', NULL', ', 1.5', ', 1 - 2', ' -- , 5\n'].map((tail) => `tiny NOT IN (${small}${tail})`),
    ...[2n ** 63n - 1n, -(2n ** 63n), 2n ** 63n, -(2n ** 63n) - 1n, 2n ** 64n + STEP].map(
      (end) => `id IN (${ids}, ${end})`,
    ),
    `s IN (${list(50, (i) => `'k${i * 2}'`)})`,
    `(tiny, s) IN (${pairs}, ${pairs}, (NULL, 'k1'), (1000, 'k1'), (2.5, 'k2'))`,
    `n < 0 OR (tiny, s) IN (${pairs})`,
    `(day, price, f) IN (${list(100, (i) => `(DATE '2024-01-0${(i % 4) + 1}', ${i >> 2}, ${i})`)})`,
    `EXISTS (SELECT 1 FROM t u WHERE u.n = t.n + 1 AND (t.tiny, u.s) IN (${pairs}))`,
  ];
  for (const condition of conditions) {
    const sql = `SELECT id FROM t WHERE ${condition}`;
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
  }
  await expect(db.query(`SELECT 1 FROM t WHERE s IN (${small})`)).rejects.toThrow('cannot compare TEXT with INT');
  await expect(db.query(`SELECT 1 FROM t WHERE n IN (${small},)`)).rejects.toMatchObject({ code: 'syntax' });
});
