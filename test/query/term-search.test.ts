import { describe, expect, test } from 'vitest';
import { RandomSequence } from '../../fixtures/tpch/random.js';
import { failure, lines, temporaryDatabase } from '../support/databases.js';
import { quote } from '../support/random-tables.js';
import { type Row, randomCondition, randomRow } from '../support/random-terms.js';
import { rounds } from '../support/rounds.js';

const TABLE =
  'CREATE TABLE t (id INT NOT NULL, n INT, tags TEXT[], sizes INT[], title TEXT, props JSON) UNIQUE KEY (id)';
const INDEXES = `
  CREATE INDEX by_n ON t (n); CREATE INDEX by_tag ON t (tags); CREATE INDEX by_size ON t (sizes);
  CREATE INDEX by_path ON t (props); CREATE INDEX by_word ON t (title) USING INVERTED PROPERTIES ("parser" = "unicode")`;
const MODES = [
  'SET enable_bitmapscan = on; SET enable_seqscan = on',
  'SET enable_seqscan = off',
  'SET enable_seqscan = on; SET enable_bitmapscan = off',
];

describe('random filters agree with a model', () => {
  test.each([1, 2])('seed %i', { timeout: 60_000 }, async (seed) => {
    const random = new RandomSequence(seed, 'terms');
    const db = await temporaryDatabase(TABLE, { segmentRows: 700, threads: 1 });
    const rows = new Map<number, Row>();
    const upsert = async (ids: number[], isUntidy: boolean) => {
      const added = ids.map((id) => randomRow(random, id, isUntidy));
      for (const row of added) rows.set(row.id, row);
      await db.query(`INSERT INTO t VALUES ${added.map(({ sql }) => sql).join(', ')}`);
    };
    const compare = async (filters: number) => {
      for (let i = 0; i < rounds(filters); i++) {
        const { sql, holds } = randomCondition(random, i % 3);
        const ids = [...rows.values()].filter((row) => holds(row) === true).map(({ id }) => id);
        const expected = ids.sort((a, b) => a - b).map(String);
        for (const mode of MODES) {
          await db.query(mode);
          expect(await lines(db, `SELECT count(*) FROM t WHERE ${sql}`), `${mode}: ${sql}`).toEqual([`${ids.length}`]);
          expect(await lines(db, `SELECT id FROM t WHERE ${sql} ORDER BY id`), `${mode}: ${sql}`).toEqual(expected);
        }
      }
    };
    const idsFrom = (first: number, length: number, step = 1) => Array.from({ length }, (_, i) => first + i * step);

    await upsert(idsFrom(0, 700), false);
    await upsert(idsFrom(700, 300), true);
    await db.query(`VACUUM t; ${INDEXES}`);
    // The jobs that build the indexes are under way, so some segments have them and others do not.
    await compare(6);
    await db.waitForJobs();
    await compare(24);
    await db.query('DELETE FROM t WHERE id % 7 = 0');
    for (const id of rows.keys()) if (id % 7 === 0) rows.delete(id);
    await upsert(idsFrom(900, 60, 3), seed === 1);
    await compare(15);
  });
});

const FILMS = `${TABLE}; ${INDEXES};
  INSERT INTO t VALUES
    (1, 1, '{drama,war}', '{1}', 'Les Misérables', '{"audio":{"lang":"fr"},"year":1998,"cast":[{"a":1,"b":2}]}'),
    (2, 1, '{drama}', '{}', 'Misérables, les', '{"audio":{"lang":"en"},"year":2012,"cast":[{"a":1},{"b":2}]}'),
    (3, 2, '{}', NULL, '東京物語', '{"audio":null,"year":"unknown"}'),
    (4, 2, NULL, '{NULL}', NULL, NULL)`;

describe('what an index answers', () => {
  test.each([
    ["tags @> '{drama,war}'", 'by_tag', 1, false],
    ["NOT tags && '{war}'", 'by_tag', 2, false],
    ["tags <@ '{drama}'", 'by_tag', 2, false],
    ['1 = ANY (sizes)', 'by_size', 1, false],
    ["title MATCH_PREFIX 'LES mis'", 'by_word', 2, false],
    ["title MATCH_PHRASE 'les miserables'", 'by_word', 1, true],
    ["title NOT MATCH_ANY '京'", 'by_word', 2, false],
    ["props->'audio'->>'lang' = 'fr'", 'by_path', 1, false],
    ["props->'audio'->>'lang' IS NULL", 'by_path', 2, false],
    ["try_cast(props->>'year' AS INT) > 2000", 'by_path', 1, false],
    ["props ?& '{audio,cast}'", 'by_path', 2, false],
    [`props @> '{"cast":[{"a":1.0}]}'`, 'by_path', 2, false],
    [`props @> '{"cast":[{"a":1,"b":2}]}'`, 'by_path', 1, true],
  ])('%s', async (filter, index, count, isRechecked) => {
    const db = await temporaryDatabase(`${FILMS}; SET enable_seqscan = off`);
    const query = `SELECT count(*) FROM t WHERE ${filter}`;
    expect(await lines(db, query)).toEqual([`${count}`]);
    const plan = (await lines(db, `EXPLAIN ANALYZE ${query}`)).join('\n');
    expect(plan).toContain(`Bitmap Index Scan on ${index}`);
    expect(plan.includes('Recheck Cond')).toBe(isRechecked);
  });

  test('a cast fails only if the query reaches a value that it refuses', async () => {
    const db = await temporaryDatabase(`${FILMS}; SET enable_seqscan = off`);
    const query = "SELECT id FROM t WHERE (props->>'year')::INT > 2000";
    expect((await failure(db.query(query))).message).toContain('unknown');
    expect(await lines(db, query.replace('WHERE', 'WHERE n = 1 AND'))).toEqual(['2']);
    await db.query('DELETE FROM t WHERE id = 3');
    expect(await lines(db, query)).toEqual(['2']);
  });

  test('numbers are compared by value, however they are spelled', async () => {
    const numbers = [...Array.from({ length: 1200 }, (_, i) => `${i - 200}`), '7.0', '0.7e1', '7.25'];
    const values = numbers.map((number, id) => `(${id}, '{"n":${number},"whole":${id - 200}}')`);
    const db = await temporaryDatabase(
      `${TABLE}; ${INDEXES}; INSERT INTO t (id, props) VALUES ${values}; SET enable_seqscan = off`,
    );
    const count = async (filter: string) => Number(await lines(db, `SELECT count(*) FROM t WHERE ${filter}`));
    expect(await count("props->'n' = '7'")).toBe(3);
    expect(await count("props->>'n' = '7'")).toBe(1);
    expect(await count("(props->>'n')::DOUBLE BETWEEN 7 AND 8")).toBe(5);
    expect(await count("(props->>'whole')::INT NOT BETWEEN -150 AND 900")).toBe(50 + 102);
    expect((await failure(count("(props->>'n')::INT > 900"))).code).toBe('data');
  });

  test('a plan shows the tests as they are written', async () => {
    const db = await temporaryDatabase(`${FILMS}; SET enable_seqscan = off`);
    const filters = ["tags @> '{war}'", "title MATCH_ALL 'les'", "(props->'audio'->>'lang') = 'fr'"];
    const plan = (await lines(db, `EXPLAIN SELECT id FROM t WHERE ${filters.join(' AND ')}`)).join('\n');
    for (const filter of filters) expect(plan).toContain(`Index Cond: ${filter}`);
  });

  test("a join's estimate is the index's count", async () => {
    const db = await temporaryDatabase(`${TABLE}; ${INDEXES};
      INSERT INTO t (id, tags) SELECT i, ARRAY['t' || i % 1000, 'all'] FROM generate_series(1, 7000) AS s(i)`);
    const plan = await lines(db, "EXPLAIN SELECT b.n FROM t a JOIN t b ON a.id = b.n WHERE a.tags @> '{t5}'");
    expect(plan.filter((line) => line.includes('Table Scan on t')).join()).toContain('(rows=7)');
  });

  test('paths that the index leaves out are scanned', async () => {
    const wide = JSON.stringify(Object.fromEntries(Array.from({ length: 2100 }, (_, i) => [`k${i}`, i])));
    const db = await temporaryDatabase(
      `${FILMS}; INSERT INTO t (id, props) VALUES (5, ${quote(wide)}); SET enable_seqscan = off`,
    );
    const ids = (filter: string) => lines(db, `SELECT id FROM t WHERE ${filter} ORDER BY id`);
    for (const filter of ["props ? 'k2099'", "props->>'k2099' = '2099'", `props @> '{"k2099":2099}'`])
      expect(await ids(filter)).toEqual(['5']);
    expect(await ids("props->'k2099' IS NULL")).toEqual(['1', '2', '3', '4']);
    expect(await ids("NOT props ? 'k2099'")).toEqual(['1', '2', '3']);
    expect(await ids("props->'cast'->1->>'b' = '2'")).toEqual(['2']);
  });

  test('a query with no words matches every text, except under MATCH_ANY', async () => {
    const db = await temporaryDatabase(FILMS);
    const counts = ['ALL', 'ANY', 'PHRASE', 'PREFIX'].map((kind) => `count(*) FILTER (WHERE title MATCH_${kind} ' ?')`);
    expect(await lines(db, `SELECT ${counts} FROM t`)).toEqual(['3|0|3|3']);
  });
});
