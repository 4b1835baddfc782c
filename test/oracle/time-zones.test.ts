// Instants around changes of offset, and stored intervals, against DuckDB.
import { expect, onTestFinished, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { typedValue } from '../../src/api/index.js';
import { lines, temporaryDatabase } from '../support/databases.js';
import { expectSameRows, Oracle } from '../support/duckdb.js';

const CHANGES = {
  'America/New_York': ['2024-03-10 07:00', '2024-11-03 06:00', '1969-10-26 06:00'],
  'Australia/Lord_Howe': ['2023-09-30 15:30', '2024-04-06 15:00'],
  'America/Sao_Paulo': ['2017-10-15 03:00', '2018-02-18 02:00'],
  'Asia/Kathmandu': ['1985-12-31 18:30'],
};

const HALF_HOUR = 1_800_000;

/** On, just before or just after a half hour near one of the zone's changes. */
function randomTime(random, zone) {
  const halfHours = random.between(-1, 1) * random.between(0, random.pick([3, 30, 100]));
  const time = Date.parse(`${random.pick(CHANGES[zone])}Z`) + halfHours * HALF_HOUR + random.between(-1, 1);
  return new Date(time).toISOString().slice(0, -1);
}

async function bothWith(setup) {
  const oracle = await Oracle.open();
  onTestFinished(() => oracle.close());
  await oracle.run(setup);
  return { db: await temporaryDatabase(setup, { threads: 1 }), oracle };
}

test.each(Object.keys(CHANGES))('instants in %s', async (zone) => {
  const random = new RandomSequence(1, zone);
  const time = () => randomTime(random, zone);
  const rows = Array.from({ length: 600 }, (_, id) =>
    id % 50 === 0 ? `(${id}, NULL, NULL, NULL)` : `(${id}, '${time()}Z', '${time()}', '${time().slice(0, 10)}')`,
  );
  const { db, oracle } = await bothWith(`
    SET TimeZone = '${zone}';
    CREATE TABLE t (id INT, instant TIMESTAMPTZ, wall TIMESTAMP, day DATE); INSERT INTO t VALUES ${rows.join()}`);
  const comparisons = Array.from({ length: 60 }, () => {
    const [column, literal] = random.pick([
      ['wall', `TIMESTAMPTZ '${time()}Z'`],
      ['day', `TIMESTAMPTZ '${time()}Z'`],
      ['instant', `TIMESTAMP '${time()}'`],
      ['instant', `DATE '${time().slice(0, 10)}'`],
    ]);
    return `count(*) FILTER (WHERE ${column} ${random.pick(['=', '<>', '<', '<=', '>', '>='])} ${literal})`;
  });
  for (const sql of [
    'SELECT id, instant::TEXT, instant::TIMESTAMP, wall::TIMESTAMPTZ::TEXT, day::TIMESTAMPTZ::TEXT, wall < instant FROM t',
    "SELECT id, instant AT TIME ZONE 'Europe/London', extract(hour FROM instant), extract(doy FROM instant) FROM t",
    // Of a repeated hour, DuckDB's steps may land in the first and PostgreSQL's in the second.
    "SELECT id, (instant + INTERVAL '1 day')::TIMESTAMP, (instant - INTERVAL '7 months')::TIMESTAMP, (instant + INTERVAL '5 hours')::TEXT FROM t",
    "SELECT instant::DATE, date_trunc('day', instant)::TEXT, count(*) FROM t GROUP BY 1, 2",
    `SELECT ${comparisons.join()} FROM t`,
  ])
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
});

test('stored intervals', async () => {
  const random = new RandomSequence(1, 'intervals');
  // DuckDB compares parts of unlike signs in a way of its own.
  const interval = () =>
    `'${random.between(0, 2)} months ${random.between(0, 3) * 15} days ${random.between(0, 4) * 12} hours'`;
  const rows = Array.from(
    { length: 300 },
    (_, id) => `(${id}, ${interval()}, ${interval()}, '${randomTime(random, 'America/New_York')}')`,
  );
  const { db, oracle } = await bothWith(
    `CREATE TABLE t (id INT, i INTERVAL, j INTERVAL, wall TIMESTAMP); INSERT INTO t VALUES ${rows.join()}`,
  );
  for (const sql of [
    'SELECT id, wall + i, wall - (i + j * 2), i < j, i = j, extract(day FROM i - j), wall::TIME + i FROM t',
    'SELECT min(id), count(*), rank() OVER (ORDER BY i) FROM t GROUP BY i',
    'SELECT count(*) FROM t a JOIN t b ON a.i = b.j',
    ...['=', '<>', '<', '<=', '>', '>='].map(
      (operator) => `SELECT id FROM t WHERE i ${operator} INTERVAL ${interval()}`,
    ),
  ])
    expectSameRows(await db.query(sql), await oracle.rows(sql), sql);
});

test('an instant or an interval finds its rows by index', async () => {
  const db = await temporaryDatabase(`
    CREATE TABLE t (wall TIMESTAMP, i INTERVAL); CREATE INDEX ON t (wall); CREATE INDEX ON t (i);
    INSERT INTO t VALUES ('2024-11-03 00:30', '1 day'), ('2024-11-03 01:30', '24 hours'), ('9000-01-01', '1 month');
    SET enable_seqscan = off; SET TIME ZONE 'America/New_York'`);
  await db.query('VACUUM');
  for (const [condition, parameters] of [
    ['wall < now()', []],
    ['wall > $1', [new Date('2024-11-03T05:45Z')]],
    ["i = '1440 minutes'", []],
  ]) {
    const sql = `SELECT * FROM t WHERE ${condition}`;
    expect(await lines(db, sql, parameters)).toHaveLength(2);
    expect((await lines(db, `EXPLAIN ANALYZE ${sql}`, parameters)).join('\n')).toContain('Bitmap Index Scan');
  }
});

test('loops take apart intervals of any sign and size', async () => {
  const random = new RandomSequence(1, 'parts');
  const amount = (digits) => random.between(-1, 1) * random.between(0, 10 ** random.between(0, digits));
  const parts = Array.from({ length: 400 }, () => [amount(6), amount(7), amount(9)]);
  parts.push([0, 1, -86_400], [0, -1, 86_400], [-1, 30, 0], [0, 0, 0]);
  const rows = parts.map(
    ([months, days, seconds], id) => `(${id}, '${months} months ${days} days ${seconds} seconds')`,
  );
  const db = await temporaryDatabase(`CREATE TABLE t (id INT, i INTERVAL); INSERT INTO t VALUES ${rows.join()}`);
  const sql = `SELECT extract(year FROM i) * 12 + extract(month FROM i), extract(day FROM i),
    (extract(hour FROM i) * 3600 + extract(minute FROM i) * 60 + extract(second FROM i))::BIGINT FROM t ORDER BY i, id`;
  const length = ([months, days, seconds]) => (months * 30 + days) * 86_400 + seconds;
  expect(await lines(db, sql)).toEqual(parts.toSorted((a, b) => length(a) - length(b)).map((each) => each.join('|')));
});

test("the API reads values in the session's zone", async () => {
  const db = await temporaryDatabase(
    "CREATE TABLE t (instant TIMESTAMPTZ, wall TIMESTAMP); SET TIME ZONE 'Asia/Tokyo'",
  );
  const date = new Date('2024-06-01T03:00Z');
  await db.insert('t', [{ instant: '2024-06-01 12:00', wall: date }]);
  const sql = "SELECT array_to_string(ARRAY[instant], ''), wall FROM t WHERE instant = $1 AND wall = $2";
  expect(await lines(db, sql, [typedValue('2024-06-01 12:00', 'TIMESTAMPTZ'), date])).toEqual([
    '2024-06-01 12:00:00+09|2024-06-01 12:00:00',
  ]);
});
