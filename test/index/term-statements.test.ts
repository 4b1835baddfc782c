import { expect, test } from 'vitest';
import { failure, lines, sandbox, temporaryDatabase } from '../support/databases.js';

const WORDS = 'USING INVERTED PROPERTIES ("parser" = "unicode")';
const TABLE = 'CREATE TABLE films (id INT PRIMARY KEY, title TEXT, genres TEXT[], props JSON)';
const INDEXES = `CREATE INDEX t ON films (title) ${WORDS}; CREATE INDEX g ON films (genres); CREATE INDEX p ON films (props)`;

const insert = (first: number, last: number) =>
  `INSERT INTO films (id, title, genres, props) SELECT n, 'Été ' || n % 7 || ' part' || n, ARRAY['g' || n % 3, 'h' || n % 5],
     ('{"audio": {"lang": "l' || n % 4 || '"}, "n": ' || n || '}')::JSON FROM generate_series(${first}, ${last}) AS s (n)`;

test("the column's type and the parser choose the kind, and SHOW CREATE TABLE gives it back", async () => {
  const db = await temporaryDatabase(`${TABLE}; ${INDEXES}; CREATE INDEX whole ON films (title) USING INVERTED`);
  const kinds = async () => (await db.info())[0].indexes.map(({ name, kind }) => `${name} ${kind}`);
  const expected = ['t words', 'g elements', 'p paths', 'whole bitmap'];
  expect(await kinds()).toEqual(expected);
  expect((await db.query('SHOW INDEX FROM films')).rows.map((row) => row.Index_type)).toEqual([
    'WORDS',
    'ELEMENTS',
    'PATHS',
    'BITMAP',
  ]);
  const [[, statement]] = (await db.query('SHOW CREATE TABLE films')).textRows();
  await db.query(`DROP TABLE films; ${statement}`);
  expect(await kinds()).toEqual(expected);
});

test.each([
  [`(id) ${WORDS}`, 'column "id" is INT'],
  [`(title) ${WORDS}`, 'already has the words index "t"'],
  ['(genres) USING INVERTED', 'already has the elements index "g"'],
  ['(title) PROPERTIES ("parser" = "unicode")', 'only an index USING INVERTED'],
  ['(title) USING INVERTED PROPERTIES ("parser" = "english")', 'the parser "english"'],
  ['(title) USING INVERTED PROPERTIES ("lower_case" = "false")', 'turning off the index property "lower_case"'],
])('an index on %s is refused', async (rest, message) => {
  const db = await temporaryDatabase(`${TABLE}; ${INDEXES}`);
  expect((await failure(db.query(`CREATE INDEX ON films ${rest}`))).message).toContain(message);
});

test('term indexes are kept through a broken-off job, writes, a new column and compaction', async () => {
  const box = sandbox();
  const options = { segmentRows: 500 };
  const first = await box.open(options);
  await first.query(`${TABLE}; ${insert(1, 4000)}; VACUUM films; ${INDEXES}`);
  await first.close();
  const db = await box.open(options);
  await db.query(`ALTER TABLE films ADD COLUMN note TEXT DEFAULT 'no note'; CREATE INDEX n ON films (note) ${WORDS}`);
  const expectRight = async (count: number) => {
    const tests = `genres @> ARRAY['g0', 'h0'] AND title MATCH_ALL '0 ETE' AND props->'audio'->>'lang' = 'l0'`;
    const sql = `SELECT /*+ Set(enable_seqscan off) */ count(*) FROM films WHERE ${tests}`;
    expect(await lines(db, sql)).toEqual([`${count}`]);
  };
  await expectRight(9);
  await db.waitForJobs();
  expect((await db.check()).problems).toEqual([]);
  await db.query(insert(4001, 4200));
  await expectRight(10);
  await db.query('UPDATE films SET genres = NULL WHERE id = 420; DELETE FROM films WHERE id <= 1000 AND id > 500');
  await expectRight(8);
  await db.query('VACUUM films');
  await expectRight(8);
  expect((await db.check()).problems).toEqual([]);
  expect((await db.info())[0].indexes.map(({ state, bytes }) => bytes > 0 && state)).toEqual(Array(4).fill('READY'));
});

test('advise suggests each kind, and about its size', async () => {
  const db = await temporaryDatabase(`${TABLE}; ${insert(1, 20_000)}; VACUUM films`);
  const advice = (await db.advise('films')).slice(1);
  expect(advice.map(({ index }) => index)).toEqual(['words', 'elements', 'paths']);
  await db.query(advice.map(({ statement }) => statement).join(';'));
  await db.waitForJobs();
  for (const [at, { bytes }] of (await db.info())[0].indexes.entries())
    expect(Math.abs(Math.log2(advice[at].expectedBytes / bytes))).toBeLessThan(1);
  expect((await db.advise('films')).flatMap(({ statement }) => statement ?? [])).toEqual([]);
});
