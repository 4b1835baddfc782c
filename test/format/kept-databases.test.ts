// Each folder here holds a database of one format version, made by `npm run fixture:format`. None is ever changed.
import { cpSync, readdirSync, readFileSync } from 'node:fs';
import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import type { Expected } from '../../scripts/format-fixture/expected.js';
import { failure, lines, sandbox } from '../support/databases.js';

const VERSIONS = readdirSync('test/format').filter((name) => /^v\d+$/.test(name));
const SCAN = '/*+ Set(enable_bitmapscan off) */';
const FORCE_INDEXES = '/*+ Set(enable_seqscan off) */';

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

test('the current format has a kept database', async () => {
  const box = sandbox();
  await box.open();
  const manifest = readdirSync(box.path('test.db')).find((name) => name.endsWith('.log'));
  expect(VERSIONS).toContain(`v${readFileSync(box.path(`test.db/${manifest}`)).readUInt32LE(4)}`);
});

describe.each(VERSIONS)('a database of format %s', (version) => {
  const expected: Expected = JSON.parse(`${gunzipSync(readFileSync(`test/format/${version}/expected.json.gz`))}`);

  function copy() {
    const box = sandbox();
    cpSync(`test/format/${version}/db`, box.path('test.db'), { recursive: true });
    return box;
  }

  async function expectContents(db, names = Object.keys(expected)) {
    expect((await db.check()).problems).toEqual([]);
    for (const name of names) {
      const result = await db.query(`SELECT ${SCAN} * FROM ${name}`);
      expect(result.columns.map((column) => `${column.name} ${column.type}`)).toEqual(expected[name].columns);
      expect(sorted(result.textRows()), name).toEqual(sorted(expected[name].rows));
    }
  }

  async function expectIndexAnswers(db, table, { kind, column }) {
    const { columns, rows, absent, searches } = expected[table];
    const place = columns.findIndex((each) => each.startsWith(`${column} `));
    const values = rows.map((row) => row[place]);
    const count = async (hint, condition, parameters) => {
      const result = await db.query(`SELECT ${hint} count(*) AS n FROM ${table} WHERE ${condition}`, parameters);
      return { count: Number(result.rows[0].n), ...result.stats };
    };
    if (searches?.[column]) {
      const [condition, expectedCount] = searches[column];
      expect(await count(FORCE_INDEXES, condition, []), condition).toMatchObject({
        count: expectedCount,
        RawRowsRead: 0,
      });
      return;
    }
    const samples = [0, 1, values.length >> 1, values.length - 1].map((row) => values[row]);
    for (const value of samples) {
      const [condition, parameters] = value === null ? [`${column} IS NULL`, []] : [`${column} = $1`, [value]];
      const found = await count(FORCE_INDEXES, condition, parameters);
      expect(found.count, `${table}: ${column} = ${value}`).toBe(values.filter((each) => each === value).length);
      if (kind !== 'bitmap') continue;
      expect(found.RawRowsRead).toBe(0);
      // Selecting rows reads the bitmaps, which a count of one column does not.
      const shown = [column, ...columns.slice(0, 2).map((each) => each.split(' ')[0])];
      const range = (hint) => lines(db, `SELECT ${hint} ${shown} FROM ${table} WHERE ${column} <= $1`, [value]);
      expect((await range(FORCE_INDEXES)).sort()).toEqual((await range(SCAN)).sort());
    }
    if (kind !== 'bloom') return;
    const missed = await count(FORCE_INDEXES, `${column} = $1`, [absent[column]]);
    expect(missed.count).toBe(0);
    expect(missed.RowsBloomFilterFiltered).toBeGreaterThan(0);
  }

  test('can be read as it is, with its jobs unfinished', async () => {
    const db = await copy().open({ readOnly: true });
    expect((await lines(db, 'SHOW TABLES')).map((line) => line.split('|')[0])).toEqual(Object.keys(expected).sort());
    const busy = db.jobs().flatMap(({ state, tableName }) => (state === 'FINISHED' ? [] : tableName));
    expect(busy).not.toEqual([]);
    await expectContents(
      db,
      Object.keys(expected).filter((name) => !busy.includes(name)),
    );
  });

  test('finishes its jobs, answers from each index, and keeps its rows through a rewrite', async () => {
    const box = copy();
    const db = await box.open({ segmentRows: 1000 });
    await db.waitForJobs();
    expect(new Set(db.jobs().map(({ state }) => state))).toEqual(new Set(['FINISHED']));
    await expectContents(db);
    for (const { name, indexes } of await db.info()) {
      expect(indexes.map(({ kind, column }) => `${kind} ${column}`)).toEqual(expected[name].indexes);
      for (const index of indexes) await expectIndexAnswers(db, name, index);
    }
    await db.close();
    const reopened = await box.open();
    await reopened.query('VACUUM');
    await expectContents(reopened);
  });

  test('keeps its models, defaults and constraints', async () => {
    const db = await copy().open();
    await db.query(`INSERT INTO sorted (k) VALUES (2); INSERT INTO members VALUES (2, 'again');
      INSERT INTO totals VALUES (2, 5, 0, 7, 'later', NULL)`);
    expect(await lines(db, 'SELECT v FROM sorted WHERE k = 2 ORDER BY v')).toEqual(['b', 'c', 'none']);
    expect(await lines(db, 'SELECT v FROM members WHERE k = 2')).toEqual(['again']);
    expect(await lines(db, 'SELECT * FROM totals WHERE k = 2')).toEqual(['2|6|0|7|later|only']);
    expect((await failure(db.query("INSERT INTO accounts VALUES ('a', 9)"))).code).toBe('constraint');
    expect((await failure(db.query("INSERT INTO sorted VALUES (NULL, 'x')"))).code).toBe('constraint');
  });
});
