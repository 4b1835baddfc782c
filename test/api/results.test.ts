import { inspect } from 'node:util';
import { tableFromJSON } from 'apache-arrow';
import { expect, test } from 'vitest';
import { splitStatements } from '../../src/api/index.js';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const EVERY_TYPE = `
  CREATE TABLE t (b BOOL, i INT, big BIGINT, huge LARGEINT, r REAL, f FLOAT, d DECIMAL(38,2), c CHAR(4), day DATE, ts DATETIME);
  INSERT INTO t VALUES
    (true, -5, 9007199254740993, -170141183460469231731687303715884105728, 0.5, 'NaN', 17, 'é', '1996-02-12', '1996-02-12 08:30:00.25'),
    (NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)`;

test('each type has its form in rows, in JSON and in Arrow', async () => {
  const db = await temporaryDatabase(EVERY_TYPE);
  const result = await db.query('SELECT * FROM t ORDER BY i');
  const row = {
    b: true,
    i: -5,
    big: 9007199254740993n,
    huge: -(2n ** 127n),
    r: 0.5,
    f: Number.NaN,
    d: '17.00',
    c: 'é',
    day: '1996-02-12',
    ts: '1996-02-12 08:30:00.25',
  };
  expect(result.rows).toEqual([row, Object.fromEntries(Object.keys(row).map((name) => [name, null]))]);
  expect(result.columns.map(({ type }) => type).join(' ')).toBe(
    'BOOLEAN INT BIGINT LARGEINT REAL DOUBLE DECIMAL(38,2) CHAR(4) DATE TIMESTAMP',
  );
  const json = JSON.parse(JSON.stringify(result));
  expect(json.rows[0]).toEqual({ ...row, big: '9007199254740993', huge: String(row.huge), f: 'NaN' });
  expect((await result.toArrow()).getChild('big')?.toJSON()).toEqual([row.big, null]);
  expect(inspect(result)).toContain('9007199254740993n');
});

test('rows can be inserted again, as objects and as Arrow', async () => {
  const db = await temporaryDatabase(EVERY_TYPE);
  const result = await db.query('SELECT * FROM t ORDER BY i');
  expect(await db.insert('t', result.rows)).toBe(2);
  expect(await db.insert('t', await result.toArrow())).toBe(2);
  expect((await db.query('SELECT DISTINCT * FROM t ORDER BY i')).rows).toEqual(result.rows);
});

test('Arrow columns go by name and are converted as SQL converts them', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (id TINYINT, day DATE, note TEXT DEFAULT 7)');
  await db.insert('t', tableFromJSON([{ Day: '2024-02-29', id: 1 }]));
  for await (const batch of db.stream('SELECT id + 1 AS id FROM t')) await db.insert('t', batch);
  const ids = Array.from({ length: 30_000 }, (_, at) => ({ id: at === 20_000 ? 300 : 1 }));
  expect((await failure(db.insert('t', tableFromJSON(ids)))).message).toContain('index 20000, column "id"');
  expect(await lines(db, 'SELECT * FROM t ORDER BY id')).toEqual(['1|2024-02-29|7', '2|NULL|7']);
});

test('column names are only ever data', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (`__proto__` TEXT, constructor INT, `a"];throw 1//` INT)');
  const row = JSON.parse('{"__proto__": "x", "constructor": 1, "a\\"];throw 1//": 2}');
  await db.insert('t', new Array(5000).fill(row));
  for (const limit of [1, 5000]) {
    const [first] = (await db.select('t', { filter: row, limit })).rows;
    expect(Object.entries(first)).toEqual(Object.entries(row));
    expect(Object.getPrototypeOf(first)).toBe(Object.prototype);
  }
  const { facets } = await db.facets('t', { columns: ['__proto__'] });
  expect(Object.entries(facets)).toEqual([['__proto__', [{ value: 'x', count: 5000 }]]]);
});

test('a repeated name gets a suffix that no other column has', async () => {
  const result = await (await temporaryDatabase()).query('SELECT 1 AS a, 2 AS a, 3 AS a_1, 4 AS a');
  expect(result.rows).toEqual([{ a: 1, a_2: 2, a_1: 3, a_3: 4 }]);
  expect((await result.toArrow()).schema.names).toEqual(result.columns.map(({ name }) => name));
});

test('many dates and decimals are each spelled rightly', async () => {
  const db = await temporaryDatabase();
  const { rows } = await db.query(
    "SELECT n, DATE '1970-01-01' + n * 512 % 90001 AS day, n * 5.12 AS price FROM generate_series(-5000, 5000) AS s (n)",
  );
  const expected = rows.map(({ n }) => ({
    n,
    day: new Date(((Number(n) * 512) % 90_001) * 86_400_000).toISOString().slice(0, 10),
    price: (Number(n) * 5.12).toFixed(2),
  }));
  expect(rows).toEqual(expected);
});

test('statements report their command and the rows they affect', async () => {
  const db = await temporaryDatabase();
  const tags = [];
  for (const sql of [
    'CREATE TABLE t (n INT)',
    'INSERT INTO t VALUES (1), (2), (3)',
    'UPDATE t SET n = 0 WHERE n > 1',
    'SELECT 1; SELECT * FROM t',
    'DELETE FROM t WHERE n = 1',
    'DELETE FROM t',
  ]) {
    const { command, rowCount } = await db.query(sql);
    tags.push(`${command} ${rowCount}`);
  }
  expect(tags).toEqual(['CREATE TABLE 0', 'INSERT 3', 'UPDATE 2', 'SELECT 3', 'DELETE 1', 'DELETE 2']);
});

test('a prepared statement is described without running, and follows changes to its table', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT, d DATE)');
  const insert = db.prepare('INSERT INTO t (n, d) VALUES (?, ?)');
  const select = db.prepare('SELECT * FROM t WHERE n = ANY($1) AND d < $2');
  expect(await insert.describe()).toMatchObject({ parameters: ['INT', 'DATE'], columns: [] });
  expect(await select.describe()).toMatchObject({
    parameters: ['INT[]', 'DATE'],
    columns: [
      { name: 'n', type: 'INT' },
      { name: 'd', type: 'DATE' },
    ],
  });
  expect(await db.count('t')).toBe(0);
  await insert.query([1, new Date('2024-02-29T23:00:00Z')]);
  await db.query('ALTER TABLE t ADD COLUMN x INT DEFAULT 7');
  expect((await select.query([[1, 2], '2025-01-01'])).rows).toEqual([{ n: 1, d: '2024-02-29', x: 7 }]);
  for (const parameters of [[], [1, null, 3], [undefined, null], [2 ** 53, null]]) {
    expect((await failure(insert.query(parameters))).code).toBe('invalid');
  }
});

test('a script splits at its own semicolons only', () => {
  expect(splitStatements("SELECT ';'; -- ;\n EXPLAIN ANALYZE DELETE FROM t;;")).toEqual([
    { text: "SELECT ';'", position: 0, command: 'SELECT', writes: false, createsTemporary: false },
    { text: 'EXPLAIN ANALYZE DELETE FROM t', position: 18, command: 'EXPLAIN', writes: true, createsTemporary: false },
  ]);
});

test('SHOW CREATE TABLE gives a statement that makes the same table', async () => {
  const db = await temporaryDatabase(`
    CREATE TABLE \`we\`\`ird\` (k DATE NOT NULL COMMENT 'it''s \\', v DECIMAL(9,2) SUM DEFAULT 1.5, INDEX i (v) USING BITMAP COMMENT 'c')
      AGGREGATE KEY (k) COMMENT 'all' PROPERTIES ("bloom_filter_columns" = "k");
    CREATE TABLE p (a INT, b TEXT DEFAULT '', PRIMARY KEY (b, a))`);
  const copy = await temporaryDatabase();
  for (const name of ['`we``ird`', 'p']) {
    await copy.query(String((await db.query(`SHOW CREATE TABLE ${name}`)).rows[0]['Create Table']));
  }
  expect(await copy.info()).toEqual(await db.info());
});

test('SHOW INDEX, info and advise tell of the data as it is', async () => {
  const db = await temporaryDatabase(
    `CREATE TABLE t AS SELECT n AS id, n % 7 AS kind, md5(n::text) AS token, 1 AS same FROM generate_series(1, 3000) AS s (n);
     CREATE INDEX k ON t (kind) USING BITMAP COMMENT 'why'; DELETE FROM t WHERE kind = 0`,
    { segmentRows: 1000 },
  );
  const [shown] = (await db.query('SHOW INDEX FROM t')).rows;
  expect(shown).toMatchObject({ Key_name: 'k', Cardinality: 6n, Index_type: 'BITMAP', Comment: 'why', State: 'READY' });
  expect(await db.info()).toMatchObject([{ name: 't', rows: 2572, indexes: [{ column: 'kind', state: 'READY' }] }]);
  const advice = await db.advise('t');
  expect(advice.map(({ index }) => index)).toEqual(['none', 'bitmap', 'bloom', 'none']);
  await db.query(advice.flatMap(({ statement }) => statement ?? []).join(';'));
  await db.waitForJobs();
  expect((await db.advise('t')).map(({ statement }) => statement)).toEqual([null, null, null, null]);
  expect((await db.query('SHOW ALTER TABLE COLUMN ORDER BY JobId DESC LIMIT 1')).rows).toMatchObject([
    { TableName: 't', State: 'FINISHED' },
  ]);
  await db.query('CREATE TABLE few AS SELECT kind, token FROM t LIMIT 30; CREATE INDEX mine ON few (token)');
  expect(await db.advise('few')).toMatchObject([
    { index: 'none' },
    { index: 'none', reason: expect.stringContaining('"mine"') },
  ]);
});

test('EXPLAIN changes rows only with ANALYZE', async () => {
  const db = await temporaryDatabase('CREATE TABLE t (n INT); INSERT INTO t VALUES (1), (2)');
  expect((await lines(db, 'EXPLAIN (COSTS off, BUFFERS) DELETE FROM t WHERE n = 1'))[0]).toBe('Delete on t');
  expect(await db.count('t')).toBe(2);
  await db.query('EXPLAIN ANALYZE DELETE FROM t WHERE n = 1');
  expect(await db.count('t')).toBe(1);
  expect((await failure(db.query('EXPLAIN (ANALYSIS) SELECT 1'))).message).toContain('did you mean "analyze"');
});

test.each([{ readonly: true }, { threads: 0 }, { memoryLimit: '1GB' }, { segmentRows: 1.5 }, { readOnly: 'no' }])(
  'open refuses %j',
  async (options) => {
    expect((await failure(sandbox().open(options as never))).code).toBe('invalid');
  },
);

test('advice quotes only the names that need it, and never with backticks', async () => {
  const db = await temporaryDatabase(`CREATE SCHEMA s; CREATE TABLE s."Only" AS
    SELECT i % 2 AS "Plain", i % 3 AS "Unit Price", i % 4 AS "Order" FROM range(1000) r (i)`);
  const statements = (await db.advise('s.Only')).map(({ statement }) => statement);
  expect(statements).toEqual(
    ['Plain', '"Unit Price"', '"Order"'].map((name) => `CREATE INDEX ON s.Only (${name}) USING BITMAP`),
  );
  for (const statement of statements) await db.query(statement);
});
