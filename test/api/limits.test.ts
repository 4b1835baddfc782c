import { describe, expect, test } from 'vitest';
import { asBitloomError } from '../../src/core/errors.js';
import { failure, lines, temporaryDatabase } from '../support/databases.js';

const HASHES = (rows: number) =>
  `CREATE TABLE t (i INT, s TEXT); INSERT INTO t SELECT i, md5(i::TEXT) FROM generate_series(1, ${rows}) g(i)`;

// Each would run for minutes at least, so a test that ends has stopped it.
const SLOW_LIKE = `'b' || repeat('a', 3000000) LIKE '%' || repeat('a_', 100000) || 'b%'`;
const ENDLESS = [
  `SELECT ${SLOW_LIKE}`,
  `VALUES (${SLOW_LIKE})`,
  `INSERT INTO t VALUES ((${SLOW_LIKE})::INT, '')`,
  `SELECT regexp_replace(repeat('a', 1000000), 'a*b|a', '', 'g')`,
  `SELECT regexp_like(repeat('ab', 10000000), '(?:[ab]?){400}[ab]{400}\\b[^ab]')`,
  `SELECT sum(length(reverse(repeat(s, 100000 + i)))) FROM t`,
  `SELECT count(*) FROM t WHERE md5(lpad(s, 20000000 + i, 'xy')) = ''`,
  `SELECT count(*) FROM t a JOIN t b ON a.i = b.i WHERE translate(repeat(a.s, 500000), 'abc', 'x') = ''`,
];

describe('a slow statement', () => {
  test('is ended by a timeout, and by a signal from the event loop', async () => {
    const db = await temporaryDatabase(HASHES(5000), { threads: 1 });
    const timed = db.session({ settings: { statement_timeout: '50' } });
    for (const sql of ENDLESS) {
      expect((await failure(timed.query(sql))).message, sql).toMatch(/statement_timeout/);
      expect((await failure(db.query(sql, [], { signal: AbortSignal.timeout(50) }))).code, sql).toBe('cancelled');
    }
    expect(await lines(db, 'SELECT count(*) FROM t')).toEqual(['5000']);
  });

  // One frame of these would take many minutes, which is longer than a test may.
  test.each([`s LIKE '%aaaaa' || i || '%'`, `strpos(s, 'aaaa' || i || 'a') > 0`, `md5(substr(s, i)) = ''`])(
    'is ended while its rows share one long text: %s',
    async (condition) => {
      const db = await temporaryDatabase(`CREATE TABLE one AS SELECT repeat('a', 8000000) AS s`, { threads: 1 });
      const sql = `SELECT count(*) FROM one, generate_series(1, 60000) g (i) WHERE ${condition}`;
      await db.query('SET statement_timeout = 100');
      expect((await failure(db.query(sql))).message).toMatch(/statement_timeout/);
    },
  );

  test('times out while it is being bound', async () => {
    const db = await temporaryDatabase('SET statement_timeout = 1', { threads: 1 });
    const sql = `EXPLAIN SELECT 1 WHERE 'x' IN (${Array.from({ length: 5000 }, (_, i) => `md5('${i}')`)})`;
    expect((await failure(db.query(sql))).message).toMatch(/statement_timeout/);
  });

  test('is refused if its plan needs the slow value, or if it could not be stopped', async () => {
    const db = await temporaryDatabase('', { threads: 1 });
    for (const sql of [
      `SELECT 1 LIMIT (${SLOW_LIKE})::INT`,
      `SELECT regexp_like('a', repeat('a{1000}', 1300))`,
      `SELECT to_char(now(), repeat('YYYY', 5000))`,
    ]) {
      expect((await failure(db.query(sql))).code, sql).toBe('limit');
    }
  });
});

test('a constant too costly to fold is computed once, and fails only rows that reach it', async () => {
  const db = await temporaryDatabase(HASHES(2000), { threads: 1 });
  const long = `reverse(repeat('ab', 100000))`;
  expect(await lines(db, `SELECT count(*) FROM t WHERE s < ${long} AND i <= strpos(${long}, 'a') * 999`)).toEqual(
    await lines(db, `SELECT count(*) FROM t WHERE s < 'baba' AND i <= 1998`),
  );
  const failing = (least: number) => `SELECT max(CASE WHEN i > ${least} THEN split_part(${long}, 'a', 0) END) FROM t`;
  expect(await lines(db, failing(2000))).toEqual(['NULL']);
  expect((await failure(db.query(failing(1999)))).code).toBe('data');
  expect(await lines(db, `SELECT regexp_replace(${long}, '^(b)(?:ab)*a$', '\\1!')`)).toEqual(['b!']);
});

describe('computed text', () => {
  const options = { threads: 2, memoryLimit: 16 << 20 };

  test('streams in order though one page of it is many times the memory limit', async () => {
    const db = await temporaryDatabase(HASHES(3000), options);
    const copies = (i: number) => (i > 2000 ? 1500 : 1);
    let next = 11;
    const sql = 'SELECT i, s, repeat(s, CASE WHEN i > 2000 THEN 1500 ELSE 1 END) AS r FROM t LIMIT 2980 OFFSET 10';
    for await (const { rows } of await db.cursor(sql)) {
      for (const { i, s, r } of rows) expect(i === next && r === (s as string).repeat(copies(next++))).toBe(true);
    }
    expect(next).toBe(2991);
  });

  test('is refused where it must all be held, and its memory comes back', async () => {
    const db = await temporaryDatabase(HASHES(3000), options);
    for (const sql of ['SELECT repeat(s, 30000 + i) FROM t', 'SELECT length(repeat(s, 2000000)) FROM t']) {
      expect((await failure(db.query(sql))).message).toMatch(/does not fit in the memory limit/);
    }
    expect((await db.query('SELECT repeat(s, 30) FROM t')).rowCount).toBe(3000);
  });
});

describe('a failure from outside', () => {
  test('leaves the API as a BitloomError with its cause', async () => {
    const db = await temporaryDatabase(HASHES(10), { threads: 1 });
    const cause = new TypeError('no more rows');
    const copyOut = () => Promise.reject(cause);
    expect(await failure(db.query('COPY t TO STDOUT', [], { copyOut }))).toMatchObject({ code: 'internal', cause });
  });

  const overflow = (): number => overflow() + 1;
  test.each([overflow, () => 'x'.repeat(2 ** 30), () => new Array(2 ** 33), () => new Uint8Array(2 ** 52)])(
    'is a limit if the runtime ran out of room (%#)',
    async (exhaust) => {
      const thrown = await Promise.resolve().then<unknown>(exhaust).catch(asBitloomError);
      expect(thrown).toMatchObject({ code: 'limit' });
    },
  );
});

test('text functions agree with arrays of characters, on short and on long text', async () => {
  const db = await temporaryDatabase('', { threads: 1 });
  const sought = `${'a'.repeat(300)}😀`;
  for (const text of ['', 'a😀,,b😀', `😀a,${'a'.repeat(400)}😀,é`.repeat(30)]) {
    const all = Array.from(text);
    const expected = {
      'reverse($1)': all.toReversed().join(''),
      'left($1, -2)': all.slice(0, -2).join(''),
      'right($1, 3)': all.slice(-3).join(''),
      'left($1, -99999)': '',
      "translate($1, 'a😀a,', '😀xy')": all.map((each) => ({ a: '😀', '😀': 'x', ',': '' })[each] ?? each).join(''),
      "btrim($1, '😀aé')": text.replace(/^[😀aé]+|[😀aé]+$/gu, ''),
      [`replace($1, '${sought}', '$&')`]: text.split(sought).join('$&'),
      "split_part($1, ',', -3)": text.split(',').at(-3) ?? '',
      "split_part($1, 'aa', 2)": text.split('aa').at(1) ?? '',
    };
    expect((await db.query(`SELECT ${Object.keys(expected)}`, [text])).textRows()).toEqual([Object.values(expected)]);
  }
});
