import { expect, test } from 'vitest';
import { temporaryDatabase } from '../support/databases.js';

const COLUMNS = {
  tied: 'CASE WHEN n % 4 > 0 THEN n % 4 END',
  label: "'é' || CAST(n / 30000 + n % 3 AS TEXT)",
  wide: '9000000000000000000 - n % 5',
  ratio: "CASE n % 9 WHEN 0 THEN 'NaN'::DOUBLE ELSE CAST(n % 200 AS DOUBLE) / 8 END",
  price: 'CAST(n % 211 AS DECIMAL(9,0)) * 0.25',
  day: "DATE '2020-01-01' + CAST(n % 199 AS INT)",
  many: 'n % 1000',
};
const FILTERS = [undefined, { tied: 1 }, { many: { lt: 300 }, tied: { gt: 1 } }, { many: -1 }, { id: { lt: 77_777 } }];

// The larger table is counted on the workers.
test.each([3000, 400_000])('facets from indexes equal those from a scan, in %i rows', async (rows) => {
  const names = Object.keys(COLUMNS);
  const items = Object.entries(COLUMNS).map(([name, value]) => `${value} AS ${name}`);
  const db = await temporaryDatabase(
    `CREATE TABLE t AS SELECT n AS id, ${items} FROM generate_series(1, ${rows}::BIGINT) AS g (n);
     ${names.map((name) => `CREATE INDEX ON t (${name});`).join('')}`,
    { segmentRows: rows / 5, threads: 2 },
  );
  await db.query('DELETE FROM t WHERE id % 100 < 4 AND id > 1000; INSERT INTO t (id) VALUES (0)');
  const scanning = db.session();
  await scanning.query('SET enable_bitmapscan = off');
  for (const [i, filter] of FILTERS.entries()) {
    const options = { columns: names, filter, limit: i === 0 ? undefined : 3 * i, multiSelect: i === 2 };
    expect(await db.facets('t', options)).toEqual(await scanning.facets('t', options));
  }
});
